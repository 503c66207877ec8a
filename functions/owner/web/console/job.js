// What an auction and a delegation share: the data that a peer is given, and what comes back.

import { Failure } from "../http.js";
import { h } from "../ui/dom.js";
import { field, textarea } from "../ui/forms.js";
import { parts } from "../ui/values.js";
/** @import { Part } from "../wire.js" */
import { parseExact } from "./exact.js";

/** @param {string} hint */
export const inputField = (hint) =>
  field("Input (optional)", textarea("inputData", { rows: 2, class: "mono", autocapitalize: "none" }), hint);

/** @param {string} why */
export const badInput = (why) => new Failure(0, { error: why, field: "inputData" });

/** What was typed in `inputField`: JSON, plain words, or null if nothing was. @param {string} text @returns {unknown} */
export function inputIn(text) {
  try {
    return parseExact(text.trim() || "null");
  } catch {
    if (!/^\s*[{[]/.test(text)) return text.trim();
    throw badInput('This begins as JSON, but is not. Write words, or JSON such as `{"policy": "allow *"}`.');
  }
}

/** A peer's answer, or why there is none. @param {{text: string, parts: Part[]}} result */
export const answerOf = (result) =>
  result.parts.length > 0 ? parts(result.parts) : h("p", "said", result.text || "The answer is empty.");
