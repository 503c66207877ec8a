/** @import { Child } from "./dom.js" */
/** @import { Fields, Part } from "../wire.js" */
import { h } from "./dom.js";
import { label } from "./text.js";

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

/** Any JSON value: an object as a list of facts, and anything deeper as it was written. @param {unknown} value */
export function data(value) {
  if (value === null || value === undefined) return false;
  /** @param {unknown} inner */
  const leaf = (inner) => (typeof inner === "object" && asText(inner).length > 40 ? json(inner) : asText(inner));
  if (!isFields(value)) return h("div", "said", leaf(value));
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
