/** @import { Listed } from "../console/cards.js" */
/** @import { Context } from "../console/page.js" */
/** @import { Shortcut } from "../console/shortcuts.js" */
/** @import { Item, Page, Session } from "../wire.js" */
import { queryOf } from "../console/address.js";
import { owner, path } from "../console/api.js";
import { bulkBar } from "../console/bulk.js";
import { articleOf, cardList, waitsSince } from "../console/cards.js";
import { filterBar } from "../console/filter-bar.js";
import { agentsFor, forServer, isNarrowed } from "../console/filters.js";
import { KINDS } from "../console/item.js";
import { merged, PAGE_SIZE } from "../console/merge.js";
import { onAnswers, undo } from "../console/outbox.js";
import { heading } from "../console/page.js";
import { pageCount } from "../console/paged.js";
import { moves, shortcuts } from "../console/shortcuts.js";
import { hasStatus } from "../http.js";
import { focus, h, setText } from "../ui/dom.js";
import { button, check, toggle } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { empty } from "../ui/states.js";
import { count } from "../ui/text.js";

const POLL_MS = 10_000;
const KIND_NAMES = Object.fromEntries(Object.entries(KINDS).map(([kind, [name]]) => [kind, name]));

/** Each key, and the actions of the buttons that it presses. No key confirms a write. */
const ANSWER_KEYS = [
  ["a", "Accept or approve", "accept", "approve"],
  ["r", "Reply", "respond"],
  ["c", "Counter", "counter"],
  ["d", "Decline", "decline"],
  ["e", "Dismiss", "dismiss"],
  ["t", "Put off until tomorrow", "defer"],
];

/** @param {number} shown @param {boolean} hasMore @param {boolean} isFiltered */
function tally(shown, hasMore, isFiltered) {
  if (shown > 0) return `${hasMore ? "At least " : ""}${count(shown, "item")} ${isFiltered ? "found" : "for you"}`;
  if (hasMore) return isFiltered ? "None found so far" : "More items wait for you";
  return isFiltered ? "None found" : "Nothing waits for you";
}

/** @param {Context} context */
export async function render(context) {
  const { agents, signal } = context;
  const bar = await filterBar(context, KIND_NAMES, "all", restart);
  const { filters } = bar;
  /** @type {Set<string>} The cut items that the person has asked to read. Each load reads them whole again. */
  const opened = new Set();
  const pages = pageCount();
  let [hasMore, isLooking] = [false, false];

  const [lead, none] = [h("span", { role: "status" }), h("div", "panel")];
  const cards = cardList(showWhole, () => focus(lead.closest("div")));
  const bulk = bulkBar(cards.shown, focusFirst, keys());
  const everything = toggle("all", filters.all !== "");
  const more = button("Show more", showMore);
  const showNone = redrawing(none, (/** @type {boolean[]} */ [isEmpty, hasMore, isFiltered]) => {
    if (!isEmpty || (hasMore && !isFiltered)) return null;
    if (hasMore) return empty("Nothing found so far", "Only part of the inbox has been searched.");
    if (isFiltered) return empty("Nothing matches", "No waiting item fits these filters.", bar.clearButton());
    return empty("All clear", "Strangers, offers that need your call and writes to confirm will appear here.");
  });

  function keys() {
    /** They answer the selected items, or else the card that has the keyboard. @param {string[]} actions */
    const press = (actions) => () => {
      const scope = bulk.actions.hidden ? cards.current()?.slot : bulk.actions;
      const selector = actions.map((action) => `button[data-action=${action}]:not([hidden])`).join();
      /** @type {HTMLElement | null | undefined} */ (scope?.querySelector(selector))?.click();
    };
    return shortcuts(
      [
        bar.shortcut,
        ...moves("item", () => cards.shown().map(articleOf)),
        ["x", "Select the item", () => cards.current()?.box.click()],
        ["*", "Select all shown, or none", () => bulk.toggleAll()],
        ...ANSWER_KEYS.map(([key, help, ...actions]) => /** @type {Shortcut} */ ([key, help, press(actions)])),
        ["z", "Undo the last answer", undo],
      ],
      signal,
    );
  }

  function focusFirst() {
    const [first] = cards.shown();
    focus(first ? articleOf(first) : lead.closest("div"), { preventScroll: true });
  }

  /** @param {Item} item */
  async function showWhole({ id, sessionId }) {
    opened.add(id);
    await refresh();
    cards.focusOn(sessionId);
  }

  async function showMore() {
    const seen = cards.shown();
    pages.add();
    await refresh();
    const first = cards.shown().find((card) => !seen.includes(card)) ?? (hasMore ? null : seen.at(-1));
    if (first) focus(articleOf(first));
  }

  function restart() {
    pages.reset();
    // A shortcut must not answer a card that the new filters leave out.
    cards.show([]);
    isLooking = true;
    showCounts();
    return refresh();
  }

  /** @returns {Promise<Page<Listed>>} */
  async function load() {
    // The server lists by age only when nothing is filtered.
    const isRanked = !isNarrowed(filters);
    const how = {
      view: "summary",
      limit: String(PAGE_SIZE),
      order: isRanked ? "oldest" : "",
      all: filters.all && "true",
    };
    const query = queryOf({ ...how, ...forServer(filters) });
    const route = (/** @type {string} */ agent) => path`agents/${agent}/inbox` + query;
    const { items, next } = await merged({
      agents: agentsFor(agents, filters),
      route,
      pages: pages.get(),
      rank: waitsSince,
      isRanked,
    });
    // A follow-up sends an item to the back of the inbox, and that must not take away a half-typed reply.
    const strayed = cards.inUse().filter((used) => !items.some(({ sessionId }) => sessionId === used.sessionId));
    const all = await Promise.all([
      ...items.map((item) => (opened.has(item.id) ? whole(item) : item)),
      ...strayed.map(whole),
    ]);
    return { items: all.flat(), next };
  }

  function showCounts() {
    const [shown, isFiltered] = [cards.shown().length, isNarrowed(filters) || filters.agent !== ""];
    setText(lead, isLooking ? "Looking…" : tally(shown, hasMore, isFiltered));
    setText(more, isNarrowed(filters) ? "Search further" : "Show more");
    more.hidden = isLooking || !hasMore;
    showNone([shown === 0 && !isLooking, hasMore, isFiltered]);
    bulk.show();
  }

  /** @param {Page<Listed>} page */
  function show({ items, next }) {
    [hasMore, isLooking] = [next !== null, false];
    cards.show(items);
    showCounts();
  }

  const { trouble, refresh } = await live({ load, show, everyMs: POLL_MS, signal });
  everything.addEventListener("change", () => bar.change({ all: everything.checked ? "true" : "" }));
  cards.element.addEventListener("change", bulk.show);
  onAnswers(signal, {
    changed() {
      cards.sift();
      showCounts();
    },
    sent(sessions) {
      cards.sift(({ sessionId }) => !sessions.includes(sessionId));
      refresh();
    },
    undone: ([session]) => cards.focusOn(session),
  });
  const top = heading("Inbox", lead, check("Show put off", everything));
  return [top, bar.element, trouble, bulk.element, cards.element, none, more];
}

/** The item that this one's session has now, uncut, if it has any. @param {Listed} item @returns {Promise<Listed[]>} */
async function whole({ sessionId, agentName }) {
  try {
    /** @type {Session} */
    const { item } = await owner("GET", path`sessions/${sessionId}`);
    return item ? [{ ...item, agentName }] : [];
  } catch (error) {
    // The session has expired, or has been erased with its contact.
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}
