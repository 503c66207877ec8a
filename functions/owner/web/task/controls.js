/** @import { Child } from "../ui/dom.js" */
/** @import { Confirmation, Control, Fields, FormField, Labelled } from "../wire.js" */
import { chart } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { button, field, form, input, select, submit } from "../ui/forms.js";
import { label, prose } from "../ui/text.js";
import { facts } from "../ui/values.js";
import { table } from "./table.js";

/** @typedef {(name: "choose" | "submit" | "confirm", context: Fields) => Promise<void>} Act */

/** @param {Labelled[]} all */
const listed = (all) => facts(all.map((one) => [one.label, one.value]));

/** @param {FormField} asked */
function asking({ name, label: text, type, options = [] }) {
  const pairs = options.map((one) => [one, one]);
  // A number box would read "6,000" by the browser's language, so a number is typed as text for the server to read.
  const control =
    pairs.length > 0
      ? select(name, [["", "Choose…"], ...pairs])
      : input(name, { type: type === "number" ? "text" : type });
  control.required = true;
  return field(text, control);
}

/** @param {Confirmation} write @param {boolean} confirms @param {Act} act */
const confirmation = ({ skill, arguments: given, why, evidence }, confirms, act) => [
  h("h2", {}, label(skill)),
  listed(given),
  why && h("p", "hint", prose(why)),
  evidence.length > 0 &&
    h("div", "inset stack tight", h("p", "eyebrow", "From the request's own words"), listed(evidence)),
  confirms
    ? [
        h("p", "hint", "It runs once, with exactly these details."),
        h(
          "div",
          "actions even",
          button("Confirm", () => act("confirm", {}), "primary"),
        ),
      ]
    : h("p", "note wait", "A person must confirm, and this link cannot. The page will update when they have."),
];

/** @param {Control} control @param {boolean} confirms @param {Act} act @returns {Child} */
export function drawControl(control, confirms, act) {
  switch (control.type) {
    case "table":
      return table(control);
    case "chart":
      return chart(label(control.title), control.points);
    case "details":
      return listed(control.fields);
    case "choice":
      return control.options.map((one) => button(one.label, () => act("choose", { value: one.value }), "choice"));
    case "form":
      return form(
        (values) => act("submit", values),
        control.fields.map(asking),
        h("div", "actions even", submit("Send")),
      );
    case "confirmation":
      return confirmation(control, confirms, act);
  }
}
