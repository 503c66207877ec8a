// Files that a customer takes away.

import { h } from "../ui/dom.js";

const FORMULA = /^[\s\p{C}]*[=+\-@＝＋－＠]/u;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/i;
/** Without this mark, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";
/** Some browsers read the file after the click has returned. */
const KEEP_MS = 60_000;

/** Every cell is quoted, since a spreadsheet in some locales also splits at a semicolon. @param {string} text */
function cell(text) {
  const inert = FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

/** @param {string} name @param {string} type @param {string} text */
function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

/** Saves rows that a spreadsheet reads as text and numbers, and never as formulas. @param {string} title @param {string[][]} rows */
export function saveCsv(title, rows) {
  const name = title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60);
  const lines = rows.map((cells) => `${cells.map(cell).join(",")}\r\n`);
  save(`${name.toLowerCase()}.csv`, "text/csv;charset=utf-8", BYTE_ORDER_MARK + lines.join(""));
}

/** @param {string} name @param {unknown} value */
export const saveJson = (name, value) => save(`${name}.json`, "application/json", JSON.stringify(value, null, 2));
