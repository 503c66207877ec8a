// The controls of an editor. Each is named by its setting's dotted path, which is how a fault finds it.

/** @import { Child } from "../ui/dom.js" */
import { h } from "../ui/dom.js";
import { button, field } from "../ui/forms.js";
import { refill } from "../ui/live.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {{changed(): void}} Changing */

/** Makes `element` the place for faults at or under `path`. @template {HTMLElement} E @param {string} path @param {E} element */
export function placeOf(path, element) {
  element.dataset.field = path;
  return element;
}

/** @param {string} text */
export const lines = (text) => text.split("\n").flatMap((line) => line.trim() || []);

/** Gives the makers of controls that tell `draft` of each change. @param {Changing} draft */
export function controlsOf(draft) {
  /**
   * @template {Control} C
   * @param {C} control @param {(text: string) => void} set
   */
  function bound(control, set) {
    control.addEventListener("options" in control ? "change" : "input", () => {
      set(control.value);
      draft.changed();
    });
    return control;
  }

  /**
   * A labelled control that starts with `value`.
   * @param {string} name @param {Control} control @param {string} value @param {(text: string) => void} set
   * @param {string} [hint]
   */
  function setting(name, control, value, set, hint) {
    control.value = value;
    return placeOf(control.name, field(name, bound(control, set), hint));
  }

  /**
   * A small button. The keyboard stays on the one of the same `place` over a redraw.
   * @param {string} text @param {string} place @param {() => unknown} act @param {string} [fullName]
   */
  function action(text, place, act, fullName) {
    const press = async () => {
      await act();
      draft.changed();
    };
    return button(text, press, { class: "small", "data-place": place, "aria-label": fullName });
  }

  return { bound, setting, action };
}

/**
 * A part of a form whose controls come and go. `again` can be told which control to put the keyboard in.
 * @param {(again: (name?: string) => void) => Child} draw
 */
export function changing(draw) {
  const element = h("div", "stack");
  /** @param {string} [name] */
  function again(name) {
    refill(element, draw(again));
    if (name) /** @type {HTMLElement | null} */ (element.querySelector(`[name="${CSS.escape(name)}"]`))?.focus();
  }
  again();
  return element;
}

/** @param {string} title @param {string} path @param {Child[]} children */
export const group = (title, path, ...children) =>
  placeOf(path, h("fieldset", "stack group", h("legend", {}, title), children));
