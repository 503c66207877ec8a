// Answers many items at once. Only answers that run nothing and promise nothing are offered.

/** @import { Child } from "../ui/dom.js" */
/** @import { Item } from "../wire.js" */
/** @import { Card } from "./cards.js" */
import { h, setText } from "../ui/dom.js";
import { button, check, input } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { isOutcomeUnknown } from "./answers.js";
import { give } from "./outbox.js";

/** @type {{action: string, text: string, done: string, suits: (item: Item) => boolean}[]} */
const ANSWERS = [
  // To dismiss a write whose outcome is unknown says that a person has checked it.
  { action: "dismiss", text: "Dismiss", done: "Dismissed", suits: (item) => !isOutcomeUnknown(item) },
  { action: "defer", text: "Put off", done: "Put off for a day", suits: () => true },
  { action: "decline", text: "Decline", done: "Declined", suits: (item) => Boolean(item.proposal) },
];

/** @param {() => Card[]} shown @param {() => void} onAnswered @param {Child} aside Shown while nothing is selected. */
export function bulkBar(shown, onAnswered, aside) {
  const selected = () => shown().flatMap(({ box, item }) => (box.checked ? [item] : []));
  const all = input("every", { type: "checkbox", "aria-label": "Select all shown" });
  const [status, idle] = [h("span", { role: "status" }), h("div", {}, aside)];
  const showStatus = redrawing(status, (/** @type {number} */ some) =>
    some > 0 ? [some, h("span", "spare", " selected")] : "Select all",
  );
  const offers = ANSWERS.map(({ action, text, done, suits }) => {
    const suited = () => selected().filter(suits);
    function answer() {
      give(suited(), { action }, done);
      onAnswered();
    }
    return { text, suited, control: button(text, answer, { "data-action": action }) };
  });
  const controls = offers.map(({ control }) => control);
  const actions = h("div", { class: "actions", role: "group", "aria-label": "Answer the selected items" }, controls);
  const element = h("div", "bulk", check(status, all), actions, idle);

  function show() {
    const [some, every] = [selected().length, shown().length];
    element.hidden = every === 0;
    element.classList.toggle("in-use", some > 0);
    all.checked = some > 0 && some === every;
    all.indeterminate = some > 0 && some < every;
    [actions.hidden, idle.hidden] = [some === 0, some > 0];
    showStatus(some);
    for (const { text, suited, control } of offers) {
      const { length } = suited();
      control.hidden = length === 0;
      setText(control, length < some ? `${text} ${length}` : text);
    }
  }

  /** @param {boolean} isSelected */
  function selectAll(isSelected) {
    for (const { box } of shown()) box.checked = isSelected;
    show();
  }

  all.addEventListener("change", () => selectAll(all.checked));
  return { element, actions, show, selectAll, toggleAll: () => all.click() };
}
