/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";

/** @typedef {{label: Child, value: number, note?: Child, isFaint?: boolean}} Bar */

/** @param {number} value */
export const figure = (value) =>
  Number(value).toLocaleString(
    undefined,
    Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 },
  );

/** Bars from a shared zero. Each figure is also text, so the bars are only decoration. @param {string} title @param {Bar[]} bars */
export function chart(title, bars) {
  const values = bars.map((bar) => Number(bar.value));
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least || 1;
  /** @param {Bar} bar */
  const row = ({ label, value, note, isFaint }) => {
    const bar = h("div", isFaint ? "bar faint" : "bar");
    bar.style.marginLeft = `${((Math.min(0, value) - least) / span) * 100}%`;
    bar.style.width = `${(Math.abs(value) / span) * 100}%`;
    const head = h("div", "spread", h("span", "row", label), h("b", {}, figure(value)));
    return h("li", {}, head, h("div", "track", bar), note && h("p", "hint", note));
  };
  return h("figure", "chart", h("figcaption", {}, title), h("ol", {}, bars.map(row)));
}
