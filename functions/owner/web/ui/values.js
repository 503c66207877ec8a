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

/** Deeper than this, a value has no room on a phone, and is shown as it was written. */
const MAX_DEPTH = 5;
/** A list or an object longer than this scrolls, so that it cannot push the answers out of reach. */
const LONG_CHARS = 600;

/** @param {unknown} value @returns {value is Fields | unknown[]} */
const hasMembers = (value) =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0 && !fileIn(value);

/** Any JSON value on one line. @param {unknown} value @returns {string} */
export function inWords(value) {
  if (!hasMembers(value)) {
    if (typeof value === "boolean") return value ? "Yes" : "No";
    return fileIn(value) || (typeof value === "object" ? "None" : asText(value));
  }
  /** @param {unknown} inner */
  const member = (inner) => (hasMembers(inner) ? `(${inWords(inner)})` : inWords(inner));
  if (Array.isArray(value)) return value.map(member).join(", ");
  return Object.entries(value)
    .map(([name, inner]) => `${label(name)}: ${member(inner)}`)
    .join(", ");
}

/** @param {unknown} value @param {number} depth @returns {Child} */
function laidOut(value, depth) {
  // These are Postern's words, and must not pass for a caller's text.
  if (!hasMembers(value))
    return ["boolean", "object"].includes(typeof value) ? h("i", {}, inWords(value)) : asText(value);
  if (depth > MAX_DEPTH) return json(value);
  const members = Array.isArray(value)
    ? h(
        "ul",
        "members",
        value.map((inner) => h("li", {}, laidOut(inner, depth + 1))),
      )
    : facts(Object.entries(value).map(([name, inner]) => [label(name), laidOut(inner, depth + 1)]));
  return depth === 1 && asText(value).length > LONG_CHARS ? h("div", { class: "long", tabindex: 0 }, members) : members;
}

/** Any JSON value: an object as a list of facts, and a list as a list, at any depth. @param {unknown} value @returns {Child} */
export function data(value) {
  if (value === null || value === undefined) return false;
  if (!isFields(value) || fileIn(value)) return h("div", "said", laidOut(value, 1));
  return hasMembers(value) && laidOut(value, 0);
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
