// How a task stands, in a customer's words.

/** @import { RunStep, TaskPage } from "../wire.js" */
import { h } from "../ui/dom.js";
import { hasEnded } from "../ui/states.js";
import { prose, quote } from "../ui/text.js";
import { nameInWords, withNamesInWords } from "./words.js";

const COMPLETED = "TASK_STATE_COMPLETED";
const ALL_DONE = "All done";
const BY_A_PERSON = ["user_response", "escalated_user_response"];
/** @type {Record<string, string>} */
const TITLES = {
  caller: "Over to you",
  owner: "Waiting for the team",
  confirmation: "This needs confirming",
  TASK_STATE_FAILED: "That did not work",
  TASK_STATE_REJECTED: "This was turned down",
  TASK_STATE_CANCELED: "This request was stopped",
};

/** A completed task may still be a no, so the title claims success only where that is known. @param {TaskPage} page */
function titleOf({ state, waitingFor, attribution, steps, receipt, controls, result }) {
  if (state !== COMPLETED) return TITLES[waitingFor ?? state] ?? "Working on it";
  if (receipt) return "You have a deal";
  // A flow runs to its end whatever a person in it has answered.
  if (steps) return "Here is the outcome";
  // With no result to show, only the text says whether a person has confirmed a write or turned it down.
  const isInWords = BY_A_PERSON.includes(attribution) && result === null && controls.length === 0;
  return isInWords ? "Here is the answer" : ALL_DONE;
}

/** The part of the page that `drawStatus` needs. @param {TaskPage} page */
export function statusOf(page) {
  const { state, text, steps, asked } = page;
  // Only Postern's words for why a task stopped are changed. An answer may quote a code that must stay as it is.
  const hasStopped = hasEnded(state) && state !== COMPLETED;
  const skipped = state === COMPLETED ? (steps ?? []).filter(({ status }) => status === "skipped") : [];
  const said = hasStopped ? withNamesInWords(text) : text;
  const hasFailed = state === "TASK_STATE_FAILED";
  const title = titleOf(page);
  const repeatsTitle = title === ALL_DONE && said === "Done.";
  return { title, text: repeatsTitle ? "" : said, steps, skipped, asked, hasFailed };
}

/** @param {RunStep} step */
const progress = ({ id, status }) =>
  h(
    "li",
    { class: status, "aria-current": status === "current" && "step" },
    nameInWords(id),
    h("span", "unseen", `: ${status}`),
  );

/** @param {ReturnType<typeof statusOf>} status */
export const drawStatus = ({ title, text, steps, skipped, asked, hasFailed }) => [
  steps && h("ol", { class: "progress", "aria-label": "Steps" }, steps.map(progress)),
  h("h1", {}, title),
  text && h("p", "said", prose(text)),
  hasFailed && h("p", "quiet", "For help, ask whoever sent you this link."),
  skipped.length > 0 && h("p", "note wait", `Not carried out: ${skipped.map(({ id }) => nameInWords(id)).join(", ")}.`),
  asked && h("div", "stack tight", h("p", "eyebrow", "What was said"), quote(asked)),
];
