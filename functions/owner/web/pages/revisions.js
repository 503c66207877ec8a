/** @import { Context } from "../console/page.js" */
/** @import { Me, Page, Schemas } from "../wire.js" */
import { pages, path } from "../console/api.js";
import { agentName, back, heading, toast } from "../console/page.js";
import { pagedList } from "../console/paged.js";
import { hasStatus, read, send } from "../http.js";
import { h } from "../ui/dom.js";
import { button, field, form, input, submit } from "../ui/forms.js";
import { capped, openDialog } from "../ui/pieces.js";
import { badge, empty } from "../ui/states.js";
import { moment } from "../ui/text.js";

/** @typedef {Schemas["Revision"]} Revision */
/** @typedef {Revision & {current: number, isAsNow: boolean}} Row */

const SETTINGS_SHOWN = 6;
const NOT_AN_ADMIN_KEY = "That is not an admin key that may make changes. Check it, and try again.";

/** @param {Revision["actor"]} actor @param {Me} me */
function by(actor, me) {
  if (actor?.type === "user") return actor.id === me.subject ? "you" : h("bdi", {}, actor.id);
  if (actor?.type === "admin") return ["admin key ", h("span", "mono unbroken", actor.id)];
  return actor?.type === "bootstrap" ? "the deployment's setup" : "Postern";
}

/** @param {Revision} revision */
function what({ config, restores, edited = [] }) {
  if (config.length === 0) return "The agent was removed";
  if (typeof restores === "number") return `Rolled back to revision ${restores}`;
  return edited.length > 0 ? "Changed in the console" : "Applied from files";
}

/** @param {string[]} names */
const settings = (names) =>
  h(
    "p",
    "row",
    names.map((name) => h("code", {}, name)),
  );

/**
 * The key goes with this one request, in place of the sign-in cookie, so a refusal says nothing about the sign-in.
 * @param {string} agent @param {number} to @param {string} key @returns {Promise<Schemas["AgentRecord"]>}
 */
async function rollBack(agent, to, key) {
  // A browser refuses to send anything else in a header.
  if (!/^[!-~]+$/.test(key)) throw new Error(NOT_AN_ADMIN_KEY);
  const [route, bearer] = [path`/api/owner/v1/agents/${agent}/rollback`, { Authorization: `Bearer ${key}` }];
  try {
    return await read(await send("POST", route, { to }, bearer, { credentials: "omit" }));
  } catch (error) {
    throw hasStatus(error, 401) || hasStatus(error, 403) ? new Error(NOT_AN_ADMIN_KEY) : error;
  }
}

/** @param {string} agent @param {number} most @returns {Promise<Page<Row>>} */
async function readRevisions(agent, most) {
  /** @type {Page<Revision>} */
  const { items, next } = await pages(path`agents/${agent}/revisions`, most);
  const contents = (/** @type {Revision} */ { config, library }) => `${config} ${library}`;
  const [latest] = items;
  const rows = items.map((one) => ({ ...one, current: latest.revision, isAsNow: contents(one) === contents(latest) }));
  return { items: rows, next };
}

/** @param {Context} context */
export async function render({ id, me, agents, signal }) {
  /** @param {Row} row */
  function ask({ revision, enabled }) {
    const effect =
      "Its bar, rules, contacts and owners come back at once, as a new revision. The agent's files do not change.";
    const key = input("key", { type: "password", required: true });
    openDialog(`Roll back to revision ${revision}?`, (close) =>
      form(
        async (values) => {
          const record = await rollBack(id, revision, values.key.trim());
          close();
          toast(`Rolled back to revision ${revision}. The agent is at revision ${record.revision}.`);
          await list.refresh();
        },
        h("p", "quiet", effect),
        !enabled && h("p", "note wait", "The agent was disabled in that revision, and will be again."),
        field("Admin key", key, "It is sent once, and is not kept."),
        h("div", "actions", button("Cancel", close), submit("Roll back")),
      ),
    );
  }

  /** @param {Row} one */
  function row(one) {
    const { revision, current, isAsNow, config, enabled, edited = [], at, actor } = one;
    const named = { "aria-label": `Roll back to this: revision ${revision}`, "data-place": revision };
    const state = revision === current ? badge("Current", "good") : isAsNow && badge("Same as now");
    const title = h("p", "row", h("b", {}, `Revision ${revision}`), config.length > 0 && !enabled && badge("Disabled"));
    return h(
      "li",
      "revision stack tight",
      h(
        "div",
        "spread middle",
        title,
        state || (config.length > 0 && button("Roll back to this", () => ask(one), named)),
      ),
      h("p", {}, what(one), " by ", by(actor, me)),
      edited.length > 0 && capped(edited, SETTINGS_SHOWN, settings),
      h("p", "hint", h("time", { datetime: at }, moment(at))),
    );
  }

  const none = () => empty("No recent revisions", "Older ones may follow.");
  const list = await pagedList({ load: (most) => readRevisions(id, most), row, none, signal });
  const name = agentName(agents, id);
  return [
    back(path`#/agents/${id}`, name),
    heading("Revisions", `Who changed ${name}, and when. Rolling back takes an admin key.`),
    list.element,
  ];
}
