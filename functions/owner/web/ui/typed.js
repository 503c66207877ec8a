// Keeps what a person has typed and not yet sent. It is in the tab's storage, so it outlasts a redraw, a visit to another
// page and a reload. Signing out clears it.

const PREFIX = "postern.typed.";
/** A password, and anything inside `data-unkept`, is never stored. No form has a radio button or a file to restore. */
const CONTROLS = ":is(input, textarea, select)[name]:not([type=password], [data-unkept], [data-unkept] *)";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** What was kept under `key`, or null. @param {string} key @returns {any} */
export const typed = (key) => JSON.parse(sessionStorage.getItem(PREFIX + key) ?? "null");

/** Keeps any JSON, for a form whose fields come and go. @param {string} key @param {unknown} value */
export function keep(key, value) {
  try {
    sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // The storage is full. The form still has the text.
  }
}

/** @param {string} key */
export const forget = (key) => sessionStorage.removeItem(PREFIX + key);

/** @param {Control} control @returns {control is HTMLInputElement} */
const isCheckbox = (control) => control.type === "checkbox";

/** @param {Element} element */
const controlsIn = (element) => /** @type {Control[]} */ ([...element.querySelectorAll(CONTROLS)]);

/**
 * Fills the controls in `element` with what was typed under `key`, and keeps what is typed from now on.
 * Resetting the form forgets it. Only the controls that the person has changed are kept.
 * @template {HTMLElement} E
 * @param {string} key @param {E} element
 */
export function keeping(key, element) {
  const before = new Map(Object.entries(typed(key) ?? {}));
  for (const control of controlsIn(element).filter(({ name }) => before.has(name))) {
    const value = before.get(control.name);
    if (isCheckbox(control)) control.checked = value;
    else if (!("options" in control) || [...control.options].some((one) => one.value === value)) control.value = value;
    control.closest("details")?.setAttribute("open", "");
  }
  element.dataset.typed = key;
  element.addEventListener("input", ({ target }) => {
    const control = controlsIn(element).find((one) => one === target);
    if (control) keep(key, { ...typed(key), [control.name]: isCheckbox(control) ? control.checked : control.value });
  });
  element.addEventListener("reset", () => forget(key));
  return element;
}
