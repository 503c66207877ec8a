/** @import { Child } from "../ui/dom.js" */
/** @import { AgentSummary, SessionSummary } from "../wire.js" */
import { fill, h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { standing } from "../ui/states.js";
import { when } from "../ui/text.js";
import { page, path } from "./api.js";

/** @typedef {SessionSummary & {to: string}} Row */

/** @param {Row} session */
function row(session) {
  const about = h("p", "hint", h("bdi", {}, session.contactName), ` to ${session.to} · `, when(session.at));
  const title = h("div", "spread", h("b", "clamped", session.title || "Untitled"), standing(session));
  return h("li", {}, h("a", { href: path`#/sessions/${session.sessionId}`, class: "stack tight" }, title, about));
}

/** These agents' sessions, latest first. @param {AgentSummary[]} agents @param {string} query @param {Child} none */
export async function sessionList(agents, query, none) {
  /** @type {{agent: AgentSummary, next: string | null}[]} */
  let sources = agents.map((agent) => ({ agent, next: null }));
  /** @type {Row[]} */
  const sessions = [];
  const list = h("ul", "card links");
  const older = button("Show older", async () => {
    const seen = sessions.length;
    await load();
    list.querySelectorAll("a")[Math.min(seen, sessions.length - 1)].focus();
  });

  async function load() {
    const pages = await Promise.all(
      sources.map(({ agent, next }) => page(path`agents/${agent.id}/sessions` + query, next)),
    );
    sessions.push(...pages.flatMap(({ items }, at) => items.map((item) => ({ ...item, to: sources[at].agent.name }))));
    sources = sources.map(({ agent }, at) => ({ agent, next: pages[at].next })).filter(({ next }) => next !== null);
    fill(list, sessions.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)).map(row));
    older.hidden = sources.length === 0;
  }

  await load();
  return sessions.length > 0 ? h("div", "stack", list, older) : none;
}
