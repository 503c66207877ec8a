/** @import { Evidence } from "../wire.js" */
import { h, setText } from "./dom.js";

/** The rest stays as it is. @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `set_length`, `orderId` and `NO_BIDS` as words. @param {string} name */
export function label(name) {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  return capital(words);
}

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** Postern's own sentences put names in backticks. @param {string} text */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? h("code", {}, piece) : piece));

/** A caller's words, with the place that each argument came from. @param {string} words @param {Evidence[]} evidence */
export function quote(words, evidence = []) {
  // The offsets count code points, and a string's own indexes do not.
  const points = [...words];
  const pieces = [];
  let done = 0;
  for (const { argument, start, end } of [...evidence].sort((a, b) => a.start - b.start)) {
    if (start < done || end > points.length) continue;
    pieces.push(points.slice(done, start).join(""));
    pieces.push(h("mark", { "data-argument": argument }, points.slice(start, end).join("")));
    done = end;
  }
  // A long one scrolls, so that it cannot push the answers out of reach.
  const isLong = points.length > 400 || words.split("\n").length > 10;
  return h("blockquote", { dir: "auto", tabindex: isLong && 0 }, pieces, points.slice(done).join(""));
}

/** @param {string} at */
export const moment = (at) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

/** Such as "5 minutes ago" or "in 2 days". @param {string} at */
function fromNow(at) {
  const ahead = Date.parse(at) - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  return unit && size ? new Intl.RelativeTimeFormat("en").format(Math.round(ahead / size), unit) : "just now";
}

/** @param {string} at */
export const when = (at) => h("time", { datetime: at, title: moment(at), "data-from-now": true }, fromNow(at));

/** Brings each `when` on the page up to date. */
export function updateAges() {
  for (const time of document.querySelectorAll("time")) {
    if ("fromNow" in time.dataset) setText(time, fromNow(time.dateTime));
  }
}
