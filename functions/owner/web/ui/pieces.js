// Pieces for a page that has more to show than fits at once.

/** @import { Child } from "./dom.js" */
import { fill, h, newId } from "./dom.js";
import { problem } from "./states.js";
import { folded } from "./values.js";

/** Draws the first `most` items, and folds the rest. @template T @param {T[]} items @param {number} most @param {(some: T[]) => Child} draw */
export const capped = (items, most, draw) => [
  draw(items.slice(0, most)),
  items.length > most && folded(`${(items.length - most).toLocaleString()} more`, draw(items.slice(most))),
];

/** A part of a page that the rest does not wait for, or fail with. @param {Promise<Child>} content */
export function later(content) {
  const element = h("div", "stack wide", h("p", { class: "hint", role: "status" }, "Loading…"));
  content.catch(problem).then((drawn) => fill(element, drawn));
  return element;
}

/**
 * Opens a dialog, which no redraw of the page can disturb. Closing it, or leaving the page, removes it.
 * @param {string} title @param {(close: () => void) => Child} draw
 */
export function openDialog(title, draw) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id });
  const close = () => dialog.close();
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(fill(dialog, h("div", "stack", h("h2", { id }, title), draw(close)))).showModal();
  return dialog;
}
