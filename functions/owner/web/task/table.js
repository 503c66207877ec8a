/** @import { Table } from "../wire.js" */
import { h } from "../ui/dom.js";
import { field, input } from "../ui/forms.js";
import { count, label } from "../ui/text.js";

/** Case and accents do not count in a search. @param {string} text */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** @param {Table} control */
export function table({ title, columns, rows, more }) {
  const name = label(title || "Results");
  const drawn = rows.map((cells) => ({
    text: plain(cells.join(" ")),
    row: h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  }));
  const search = input(`search.${title}`, { type: "search" });
  const tally = h("p", { class: "hint", role: "status" });

  function filter() {
    const words = plain(search.value).split(/\s+/);
    for (const { text, row } of drawn) row.hidden = !words.every((word) => text.includes(word));
    const found = drawn.filter(({ row }) => !row.hidden).length;
    const shown = found === rows.length ? count(found, "row") : `${found} of ${count(rows.length, "row")}`;
    const leftOut = more > 0 ? ` ${more.toLocaleString()} more did not fit on this page, and are not searched.` : "";
    tally.textContent = (found === 0 && rows.length > 0 ? "No row matches." : `${shown}.`) + leftOut;
  }
  search.addEventListener("input", filter);
  filter();

  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map((column) => h("th", { scope: "col" }, column)),
    ),
  );
  const body = h(
    "tbody",
    {},
    drawn.map(({ row }) => row),
  );
  const scroller = h("section", { class: "scroller", tabindex: 0, "aria-label": name }, h("table", {}, head, body));
  return [h("h2", {}, name), field("Search", search), scroller, tally];
}
