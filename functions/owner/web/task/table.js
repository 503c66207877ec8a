/** @import { Order } from "./rows.js" */
/** @import { Table } from "../wire.js" */
import { fill, h } from "../ui/dom.js";
import { button, field, input } from "../ui/forms.js";
import { count } from "../ui/text.js";
import { saveCsv } from "./files.js";
import { isNumber, searching, sorted } from "./rows.js";
import { nameInWords } from "./words.js";

/** Only this many rows are drawn at once, so that a large table stays quick. */
const PAGE_ROWS = 50;
const WRAPS_AT = 30;
const FOLDS_AT = 300;

/** @param {string} text @param {boolean} isFigure */
function cell(text, isFigure) {
  if (text.length <= WRAPS_AT) return h("td", { class: isFigure && "figure" }, text);
  const start = h("summary", {}, `${text.slice(0, 100).replace(/\p{Cs}$/u, "")}…`);
  return h("td", "wraps", text.length > FOLDS_AT ? h("details", {}, start, text) : text);
}

/** @param {number} found @param {number} total @param {number} first The index of the first row that is drawn. */
function tallied(found, total, first) {
  if (found === 0) return total === 0 ? "There are no rows." : "No row matches.";
  const range = `${(first + 1).toLocaleString()} to ${Math.min(found, first + PAGE_ROWS).toLocaleString()}`;
  const all = found === total ? count(total, "row") : `${found.toLocaleString()} of ${count(total, "row")}`;
  return found > PAGE_ROWS ? `${all}. Showing ${range}.` : `${all}.`;
}

/** @param {number} more */
const leftOut = (more) =>
  h(
    "p",
    "note wait",
    `${count(more, "more row")} did not fit here. Searching, sorting and the CSV leave out what did not fit. The whole result has it all.`,
  );

/** @param {Table} control @param {string} taskId Its start tells one download from another. */
export function table({ title, columns, rows, more }, taskId) {
  const [name, headings] = [nameInWords(title || "Results"), columns.map(nameInWords)];
  const areFigures = columns.map((_name, at) => rows.every((cells) => cells[at] === "" || isNumber(cells[at])));
  const [search, find] = [input(`search.${title}`, { type: "search" }), searching(rows)];
  const [body, tally] = [h("tbody"), h("p", { class: "hint", role: "status" })];
  /** @type {Order | null} */
  let order = null;
  let [found, first] = [rows, 0];

  const heads = headings.map((text, at) =>
    h(
      "th",
      { scope: "col", class: areFigures[at] && "figure" },
      button(text || "Unnamed", () => sortBy(at)),
    ),
  );
  const grid = h("table", {}, h("thead", {}, h("tr", {}, heads)), body);
  const scroller = h("div", { class: "scroller", role: "group", tabindex: 0, "aria-label": name }, grid);
  const previous = button("Previous", () => drawFrom(first - PAGE_ROWS));
  const next = button("Next", () => drawFrom(first + PAGE_ROWS));
  const pager = h("div", "row", previous, next);
  const download = button("Download CSV", () => saveCsv(`${taskId.slice(0, 8)} ${name}`, [headings, ...found]));

  /** @param {number} row */
  function drawFrom(row) {
    if (row < 0 || (row > 0 && row >= found.length)) return;
    first = row;
    /** @param {string[]} cells */
    const drawn = (cells) =>
      h(
        "tr",
        {},
        cells.map((text, at) => cell(text, areFigures[at])),
      );
    fill(body, found.slice(first, first + PAGE_ROWS).map(drawn));
    scroller.scrollTop = 0;
    tally.textContent = tallied(found.length, rows.length, first);
    pager.hidden = found.length <= PAGE_ROWS;
    // Not `disabled`, which would drop the keyboard's place.
    previous.ariaDisabled = String(first === 0);
    next.ariaDisabled = String(first + PAGE_ROWS >= found.length);
    download.textContent = found.length < rows.length ? "Download matches as CSV" : "Download CSV";
  }

  function arrange() {
    found = sorted(find(search.value), order);
    drawFrom(0);
  }

  /** Up, then down, and then as the rows came. @param {number} column */
  function sortBy(column) {
    if (order?.column !== column) order = { column, direction: "ascending" };
    else order = order.direction === "ascending" ? { column, direction: "descending" } : null;
    for (const [at, head] of heads.entries()) head.ariaSort = at === order?.column ? order.direction : null;
    arrange();
  }

  search.addEventListener("input", arrange);
  drawFrom(0);
  const tools = h("div", "table-foot", pager, download);
  const content = rows.length > 0 ? [field("Search", search), scroller, tally, tools] : more === 0 && tally;
  return h("div", { class: "stack", "data-repeatable": true }, h("h2", {}, name), content, more > 0 && leftOut(more));
}
