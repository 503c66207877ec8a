// Sessions as rows that say who, what, how much and when.

/** @import { Child } from "../ui/dom.js" */
/** @import { AgentSummary, Page, SessionSummary } from "../wire.js" */
import { h } from "../ui/dom.js";
import { standing } from "../ui/states.js";
import { label, when } from "../ui/text.js";
import { inWords } from "../ui/values.js";
import { queryOf } from "./address.js";
import { page, path } from "./api.js";
import { selfNamed } from "./page.js";
import { byImportance, priceFirst } from "./terms.js";

const PREVIEWED = 5;

/** What it is about, then any amount and date, as a narrow row cuts the rest. @param {SessionSummary} session */
function gist({ kind, title, details }) {
  const what = kind === "proposal" ? label(title.replace(/^Proposal: /, "")) : title || "Untitled";
  const shown = priceFirst(details);
  const names = byImportance(details).filter((name) => name in shown);
  return [what, ...names.map((name) => `${label(name)}: ${inWords(shown[name])}`)].join(" · ");
}

/** A list item that holds one link. @param {SessionSummary} session @param {string} agentName */
export function sessionRow(session, agentName) {
  const { sessionId, contactName, attribution, at } = session;
  const who = h("span", "row", h("b", {}, h("bdi", {}, contactName ?? "An erased contact")), selfNamed(session));
  return h(
    "li",
    {},
    h(
      "a",
      { href: path`#/sessions/${sessionId}`, class: "stack tight" },
      h("div", "spread", who, standing(session)),
      h("p", "clamped gist", gist(session)),
      h(
        "p",
        "hint",
        `To ${agentName} · `,
        when(at),
        attribution === "standing_approval" && " · Under a standing approval",
      ),
    ),
  );
}

/**
 * An agent's latest few sessions, and a link to all of them.
 * @param {AgentSummary} agent @param {{contact?: string, flow?: string}} filters @param {Child} none
 * @returns {Promise<Child>}
 */
export async function sessionPreview(agent, filters, none) {
  const query = queryOf({ ...filters, limit: String(PREVIEWED) });
  /** @type {Page<SessionSummary>} */
  const { items, next } = await page(path`agents/${agent.id}/sessions` + query, null);
  if (items.length === 0 && next === null) return none;
  const rows = items.map((session) => sessionRow(session, agent.name));
  const all = h(
    "a",
    { class: "button", href: `#/sessions${queryOf({ agent: agent.id, ...filters })}` },
    "All sessions",
  );
  return h("div", "stack", rows.length > 0 && h("ul", "card links", rows), all);
}
