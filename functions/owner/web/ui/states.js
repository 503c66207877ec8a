/** @import { Child } from "./dom.js" */
/** @import { Told } from "../wire.js" */
import { h } from "./dom.js";
import { capital, label, prose } from "./text.js";

/** @typedef {"good" | "wait" | "bad" | "info" | "plain"} Tone */

/** @param {string} text @param {Tone} tone */
export const badge = (text, tone = "plain") => h("span", `badge ${tone}`, text);

/** @type {Record<string, Tone>} */
const TONES = {
  completed: "good",
  accepted: "good",
  done: "good",
  submitted: "info",
  working: "info",
  countered: "info",
  current: "wait",
  escalated: "wait",
  needs_info: "wait",
  input_required: "wait",
  failed: "bad",
  rejected: "bad",
  declined: "bad",
  stopped: "bad",
};

/** @type {Record<string, string>} */
const WAITS = { caller: "Waits for the caller", owner: "Waits for you", confirmation: "Needs confirming" };

/** A task's state, a proposal's outcome or a step's status. @param {string} state */
export function statusBadge(state) {
  const name = state.replace("TASK_STATE_", "").toLowerCase();
  return badge(label(name), TONES[name]);
}

/** How a session stands, as its owner sees it. @param {Told} told */
export function standing({ state, waitingFor, outcome, readBack }) {
  // Its outcome is `needs_info` even if no term is missing.
  if (readBack?.missing.length === 0) return badge("Read back", "info");
  return waitingFor
    ? badge(WAITS[waitingFor] ?? label(waitingFor), waitingFor === "caller" ? "info" : "wait")
    : statusBadge(outcome ?? state ?? "unknown");
}

/** @param {Told["state"]} state */
export const hasEnded = (state) => /(COMPLETED|FAILED|REJECTED|CANCELED)$/.test(state ?? "");

/** @param {string} title @param {string} help @param {Child[]} actions */
export const empty = (title, help, ...actions) =>
  h("div", "empty", h("p", "empty-title", title), h("p", "quiet", prose(help)), actions);

/** A whole page that only says one thing. @param {string} title @param {string} help @param {Child[]} actions */
export const notice = (title, help, ...actions) =>
  h("div", "empty whole", h("h1", {}, title), h("p", "quiet", prose(help)), actions);

/** The server's messages are lower-case clauses. @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return capital(text) + (/[.?!]$/.test(text) ? "" : ".");
}

/** @param {unknown} error */
export const problem = (error) => h("p", { class: "note bad", role: "alert" }, prose(explain(error)));
