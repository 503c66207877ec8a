/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";

/** @typedef {{label: Child, value: number, note?: Child, isFaint?: boolean}} Bar */

/** A number that is short enough to stay on one line. @param {number} value */
export function figure(value) {
  const size = Math.abs(value);
  const notation = size >= 1e15 || (size > 0 && size < 1e-9) ? "scientific" : "standard";
  const digits = size < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return Number(value).toLocaleString(undefined, { notation, ...digits });
}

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
    const head = h("div", "spread", h("span", "row", label), h("b", "fixed", figure(value)));
    return h("li", {}, head, h("div", "track", bar), note && h("p", "hint", note));
  };
  return h("figure", "chart", h("figcaption", {}, title), h("ol", {}, bars.map(row)));
}
