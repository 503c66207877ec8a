/** @import { Context } from "../console/page.js" */
/** @import { Page, SessionSummary } from "../wire.js" */
import { queryOf } from "../console/address.js";
import { path } from "../console/api.js";
import { filterBar } from "../console/filter-bar.js";
import { agentsFor, forServer, isNarrowed } from "../console/filters.js";
import { merged, PAGE_SIZE } from "../console/merge.js";
import { heading } from "../console/page.js";
import { pagedList } from "../console/paged.js";
import { sessionRow } from "../console/session-list.js";
import { moves, shortcuts } from "../console/shortcuts.js";
import { h, setText } from "../ui/dom.js";
import { empty } from "../ui/states.js";
import { count } from "../ui/text.js";

const KINDS = { proposal: "Proposal", request: "Request", flow: "Flow" };

/** @param {SessionSummary} session */
const newestFirst = ({ at }) => -Date.parse(at);

/** @param {Context} context */
export async function render(context) {
  const { agents, signal } = context;
  const bar = await filterBar(context, KINDS, "flow", () => list.restart());
  const { filters } = bar;
  const lead = h("span", { role: "status" });
  const isFiltered = () => isNarrowed(filters) || filters.agent !== "";
  // For these the server reads every session until it has a page, which is too dear to do on a timer.
  const isSearch = () => Boolean(filters.q || filters.kind);

  /** @param {number} pages */
  async function load(pages) {
    const query = queryOf({ limit: String(PAGE_SIZE), ...forServer(filters) });
    const route = (/** @type {string} */ agent) => path`agents/${agent}/sessions` + query;
    return merged({ agents: agentsFor(agents, filters), route, pages, rank: newestFirst });
  }

  /** @param {Page<unknown> & {isPartial?: boolean}} page */
  function tally({ items, next, isPartial }) {
    const found = `${next === null ? "" : "At least "}${count(items.length, "session")} found`;
    if (!isFiltered()) return "All that was said, as the ledger has it.";
    if (items.length === 0) return next === null ? "None found" : "None found so far";
    return isPartial ? `${found}. Not all have been searched.` : found;
  }

  /** @param {boolean} hasMore */
  function none(hasMore) {
    if (hasMore) return empty("Nothing found so far", "Only the latest sessions have been searched.");
    if (isFiltered()) return empty("Nothing matches", "No session fits these filters.", bar.clearButton());
    return empty("No sessions yet", "Each proposal or request from a caller will be listed here.");
  }

  const list = await pagedList({
    load,
    row: (session) => sessionRow(session, session.agentName),
    none,
    signal,
    more: () => (isSearch() ? "Search further back" : "Show older"),
    isFinal: isSearch,
    onShow: (page) => setText(lead, tally(page)),
  });
  const help = shortcuts([bar.shortcut, ...moves("session", () => [...list.element.querySelectorAll("a")])], signal);
  return [heading("Sessions", lead, help), bar.element, list.element];
}
