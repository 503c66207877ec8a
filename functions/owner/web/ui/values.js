/** @import { Child } from "./dom.js" */
/** @import { Fields, Part } from "../wire.js" */
import { h } from "./dom.js";
import { count, label } from "./text.js";

/** @param {unknown} value @returns {value is Fields} */
export const isFields = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  pairs.length > 0 &&
  h(
    "dl",
    "facts",
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** @param {unknown} value */
export const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

/** A file among arguments or results is named, and its bytes are left out. @param {unknown} value */
function fileIn(value) {
  if (!isFields(value) || !isFields(value.$file) || typeof value.$file.bytes !== "string") return false;
  const { name, mediaType, bytes, ...others } = value.$file;
  // Anything more is shown whole, so that a caller cannot hide an argument from the person who confirms it.
  if (Object.keys(value).length > 1 || Object.keys(others).length > 0) return false;
  const size = count(Math.floor((bytes.replaceAll("=", "").length * 3) / 4), "byte");
  return `A file: ${asText(name ?? "unnamed")} (${asText(mediaType ?? "unknown type")}, ${size})`;
}

/** Any JSON value: an object as a list of facts, and anything deeper as it was written. @param {unknown} value */
export function data(value) {
  if (value === null || value === undefined) return false;
  /** @param {unknown} inner */
  const leaf = (inner) =>
    fileIn(inner) || (typeof inner === "object" && asText(inner).length > 40 ? json(inner) : asText(inner));
  if (!isFields(value) || fileIn(value)) return h("div", "said", leaf(value));
  return facts(Object.entries(value).map(([name, inner]) => [label(name), leaf(inner)]));
}

/** An A2A message's parts. A file is named, and never linked or loaded. @param {Part[]} all */
export const parts = (all = []) =>
  all.map((part) => {
    if (part.text !== undefined) return h("p", "said", part.text);
    return "data" in part ? data(part.data) : h("p", "quiet", "A file: ", part.filename ?? part.url ?? "unnamed");
  });

/** @param {string} summary @param {Child[]} children */
export const folded = (summary, ...children) =>
  h("details", {}, h("summary", {}, summary), h("div", "stack", children));
