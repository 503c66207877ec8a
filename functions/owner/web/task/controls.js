/** @import { Child } from "../ui/dom.js" */
/** @import { Confirmation, Control, Fields, FormField, Labelled, TaskPage } from "../wire.js" */
import { chart } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { button, field, form, input, select, submit } from "../ui/forms.js";
import { receiptCard } from "../ui/receipt.js";
import { prose } from "../ui/text.js";
import { keeping } from "../ui/typed.js";
import { facts } from "../ui/values.js";
import { saveJson } from "./files.js";
import { table } from "./table.js";
import { nameInWords, withNamesInWords } from "./words.js";

/** @typedef {(name: "choose" | "submit" | "confirm" | "decline", source: string, context?: Fields) => Promise<void>} Act */
/** @typedef {Pick<TaskPage, "taskId" | "surfaceId" | "controls" | "confirms" | "declines" | "receipt" | "result" | "steps">} Surface */

const RECEIPT_HELP = "It is signed proof of these terms. Save it now, as this link will expire.";
const BOOLEANS = new Map(Object.entries({ true: "Yes", false: "No" }));

/** What is typed is kept by its task, so that the link's token is never stored. @param {string} taskId */
export const typedKey = (taskId) => `task.${taskId}`;

/** @param {Labelled[]} all */
const listed = (all) => facts(all.map(({ label, value }) => [nameInWords(label), value || h("span", "quiet", "None")]));

/** @param {FormField} asked */
function asking({ name, label, type, options = [] }) {
  const pairs = options.map((one) => [one, BOOLEANS.get(one) ?? one]);
  // A number box would read "6,000" by the browser's language, so a number is typed as text for the server to read.
  const control =
    pairs.length > 0
      ? select(name, [["", "Choose…"], ...pairs])
      : input(name, { type: type === "number" ? "text" : type });
  control.required = true;
  return field(label.replace(/\bId\b/, "ID"), control);
}

/** @param {Confirmation} write @param {Surface} surface @param {Act} act */
const confirmation = ({ skill, purpose, arguments: given, why, evidence }, { confirms, steps }, act) => [
  h("h2", {}, nameInWords(purpose || skill)),
  listed(given),
  // In a flow, it only repeats what the steps above show.
  why && !steps && h("p", "hint", prose(withNamesInWords(why))),
  evidence.some(({ label, value }) => !given.some((one) => one.label === label && one.value === value)) &&
    h("div", "inset stack tight", h("p", "eyebrow", "From the request's own words"), listed(evidence)),
  confirms
    ? [
        h("p", "hint", "It runs once, with exactly these details."),
        button("Confirm", () => act("confirm", "confirmation"), "primary"),
      ]
    : h("p", "note wait", "A person must confirm, and this link cannot. The page will update when they have."),
];

/** @param {Control} control @param {Surface} surface @param {Act} act @returns {Child} */
function drawControl(control, surface, act) {
  switch (control.type) {
    case "table":
      return table(control, surface.taskId);
    case "chart":
      return chart(nameInWords(control.title), control.points);
    case "details":
      return listed(control.fields);
    case "choice":
      return control.options.map(({ label, value }) =>
        button(label, () => act("choose", "choice", { value }), "choice"),
      );
    case "form": {
      const fields = [control.fields.map(asking), h("div", "actions even", submit("Send"))];
      const answering = form((values) => act("submit", "form", values), fields);
      return keeping(typedKey(surface.taskId), answering);
    }
    case "confirmation":
      return confirmation(control, surface, act);
  }
}

/** A proposal's own way to say no. @param {Control} control */
const withdraws = (control) =>
  control.type === "choice" && control.options.some(({ label, value }) => label === "Withdraw" && value === "withdraw");

/** A button outside the cards, and what it does. @param {HTMLElement} control @param {string} help */
const aside = (control, help) => h("div", "form tight aside", control, h("p", "hint", help));

/** All that a person can read or do below the task's status. @param {Surface} surface @param {Act} act */
export function drawSurface(surface, act) {
  const { taskId, controls, declines, receipt, result = null } = surface;
  const decline = button("No, stop here", () => act("decline", "decline"));
  const download = button("Download the whole result", () => saveJson(`result-${taskId}`, result));
  return [
    controls.map((control) => h("div", "card stack", drawControl(control, surface, act))),
    receipt && receiptCard(taskId, receipt, RECEIPT_HELP),
    declines && !controls.some(withdraws) && aside(decline, "This ends the request, and nothing more is done."),
    result !== null && aside(download, "A JSON file with every field."),
  ];
}
