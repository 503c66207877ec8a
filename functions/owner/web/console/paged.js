// A long list that is read a page at a time, and comes back as far as it was read.

/** @import { Child } from "../ui/dom.js" */
/** @import { Page } from "../wire.js" */
import { h, setText } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { place, remember } from "./address.js";

const POLL_MS = 10_000;

/** How many pages of a list the person has asked for. The history entry keeps it. */
export function pageCount() {
  let pages = place().pages ?? 1;
  /** @param {number} wanted */
  function set(wanted) {
    pages = wanted;
    remember({ pages });
  }
  return { get: () => pages, add: () => set(pages + 1), reset: () => set(1) };
}

/**
 * @template T
 * @param {object} list
 * @param {(pages: number) => Promise<Page<T>>} list.load Reads that many pages, from the first.
 * @param {(item: T) => Child} list.row A list item that holds a link or a button.
 * @param {(hasMore: boolean) => Child} list.none What stands in for an empty list.
 * @param {AbortSignal} list.signal
 * @param {string | (() => string)} [list.more] The text of the button that reads on.
 * @param {number} [list.everyMs] @param {() => boolean} [list.isFinal] As for `live`.
 * @param {(page: Page<T>) => unknown} [list.onShow]
 */
export async function pagedList({ load, row, none, signal, more = "Show older", everyMs = POLL_MS, isFinal, onShow }) {
  const pages = pageCount();
  const rows = h("div");
  const draw = redrawing(rows, (/** @type {Page<T>} */ { items, next }) =>
    items.length > 0 ? h("ul", "card links", items.map(row)) : none(next !== null),
  );
  const listed = () => [...rows.querySelectorAll(":scope > ul > li")];
  const older = button("", async () => {
    const seen = listed().length;
    pages.add();
    await refresh();
    const first = listed()[seen] ?? (older.hidden ? listed().at(-1) : null);
    /** @type {HTMLElement | null | undefined} */ (first?.querySelector("a, button"))?.focus();
  });

  /** @param {Page<T>} page */
  function show(page) {
    draw(page);
    older.hidden = page.next === null;
    setText(older, typeof more === "string" ? more : more());
    onShow?.(page);
  }

  const { trouble, refresh } = await live({ load: () => load(pages.get()), show, everyMs, signal, isFinal });
  return {
    element: h("div", "stack", trouble, rows, older),
    refresh,
    /** Goes back to the first page, as when a filter has changed. */
    restart() {
      pages.reset();
      return refresh();
    },
  };
}
