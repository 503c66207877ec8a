// Searches and sorts a table's rows.

/** @typedef {{column: number, direction: "ascending" | "descending"}} Order */

const NUMBER = /^[+-]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?(e[+-]?\d+)?$/i;
const { compare } = new Intl.Collator(undefined, { numeric: true });

/** @param {string} text */
export const isNumber = (text) => NUMBER.test(text);

/** Case and accents do not count in a search. @param {string} text */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Gives a function that finds the rows that hold each of some words, in any columns. @param {string[][]} rows */
export function searching(rows) {
  /** @type {string[] | undefined} */
  let texts;
  return (/** @type {string} */ query) => {
    const words = plain(query).split(/\s+/).filter(Boolean);
    if (words.length === 0) return rows;
    texts ??= rows.map((cells) => plain(cells.join(" ")));
    return rows.filter((_cells, at) => words.every((word) => texts?.[at].includes(word)));
  };
}

/** Numbers come first, then text, and then empty cells, in either direction. @param {string[][]} rows @param {Order | null} order */
export function sorted(rows, order) {
  if (!order) return rows;
  const sign = order.direction === "ascending" ? 1 : -1;
  const keyed = rows.map((cells) => {
    const text = cells[order.column];
    const number = isNumber(text) ? Number(text.replaceAll(",", "")) : null;
    return { cells, text, number: number ?? 0, group: Number(number === null) + Number(text === "") };
  });
  // The text also settles integers that are too long for a double to tell apart.
  keyed.sort((a, b) => a.group - b.group || sign * (a.number - b.number || compare(a.text, b.text)));
  return keyed.map(({ cells }) => cells);
}
