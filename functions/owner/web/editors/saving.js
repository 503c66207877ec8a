// What both editors have around their form: faults in place, another owner's conflicting change, and the bar that saves.

/** @import { Child } from "../ui/dom.js" */
/** @import { Check, Draft } from "./draft.js" */
import { isSure, toast } from "../console/page.js";
import { parse } from "../http.js";
import { focus, h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { explain } from "../ui/states.js";
import { count } from "../ui/text.js";
import { facts, inWords } from "../ui/values.js";
import { markFaults } from "./faults.js";

/** @param {unknown} value */
export const settingInWords = (value) => (value === null ? "Not set" : inWords(parse(JSON.stringify(value))) || "None");

/**
 * @typedef {object} Editor
 * @property {HTMLElement} form
 * @property {(conflict: Check["conflicts"][number]) => {name: string, theirs: Child, yours: Child}} describe
 * @property {(() => Promise<{revision: number} | null>) | null} save Null if this part cannot be saved here.
 * @property {() => string} [effect] What the changes would do.
 */

/** @param {Draft<any, any>} draft @param {Editor} editor */
function conflictsOf(draft, { describe, form }) {
  const panel = h("div", "panel");
  /** @param {string} text @param {"yours" | "theirs"} side */
  const choice = (text, side) =>
    button(text, async () => {
      await draft.resolve(side);
      focus(panel.querySelector("h2") ?? form);
    });
  const show = redrawing(panel, (/** @type {Check["conflicts"]} */ conflicts) => {
    const rows = conflicts.map(describe).map(({ name, theirs, yours }) => {
      const sides = facts([
        ["Theirs", theirs],
        ["Yours", yours],
      ]);
      return h("li", "stack tight", h("h3", {}, name), sides);
    });
    const content = [
      h("h2", {}, "Someone else changed this too"),
      h("ul", "rows", rows),
      h("p", "hint", "Choose, and then save. Everything else that either of you changed is kept."),
      h("div", "actions", choice("Keep mine", "yours"), choice("Use theirs", "theirs")),
    ];
    return rows.length > 0 && h("section", "card stack conflict", content);
  });
  for (const happening of /** @type {const} */ (["checked", "replaced"])) {
    draft.on(happening, () => show(draft.checked?.conflicts ?? []));
  }
  return panel;
}

/** Gives what goes above the form, and what goes last on the page. @param {Draft<any, any>} draft @param {Editor} editor */
export function saving(draft, editor) {
  const { form, save, effect } = editor;
  const conflicts = conflictsOf(draft, editor);
  const status = h("p", { role: "status" });
  const say = redrawing(status, (/** @type {string} */ text) => text);
  // A blank form is not scolded.
  const faults = () => (draft.was || draft.isChanged ? draft.faults : []);

  function standing() {
    if (draft.trouble) return `Not checked. ${explain(draft.trouble)}`;
    if (draft.checked?.conflicts.length) return "Someone else changed this too.";
    if (faults().length > 0) return `${count(faults().length, "thing")} to mend.`;
    return draft.isChanged ? `Not saved. ${effect?.() ?? ""}` : "No changes.";
  }

  async function press() {
    if (!draft.isChanged) return toast("Nothing has changed, so there is nothing to save.");
    const saved = await save?.();
    if (saved) return toast(`Saved as revision ${saved.revision}.`);
    const control = form.querySelector("[aria-invalid]");
    if (control instanceof HTMLElement && !conflicts.hasChildNodes()) control.focus();
    else focus(conflicts.querySelector("h2") ?? form.querySelector(".fault"));
  }

  const discard = button("Discard", async () => {
    if (!(await isSure("Discard your changes?", "The form goes back to what is saved.", "Discard"))) return;
    draft.discard();
    focus(form);
  });

  function show() {
    markFaults(form, faults());
    say(standing());
    discard.hidden = !draft.isChanged;
  }
  draft.on("changed", show);
  draft.on("checked", show);
  show();
  const buttons = h("div", "actions fixed", discard, save && button("Save", press, "primary"));
  return { conflicts, bar: h("div", "card stack tight savebar", h("div", "spread middle", status, buttons)) };
}
