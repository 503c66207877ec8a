/** @import { Attributes, Child } from "./dom.js" */
import { Failure } from "../http.js";
import { h, newId } from "./dom.js";
import { problem } from "./states.js";
import { prose } from "./text.js";

/** The server begins a refusal with its own name for the field. @param {unknown} error @param {unknown} control */
function withLabel(error, control) {
  const label = control instanceof HTMLElement && control.closest(".field")?.querySelector("label")?.textContent;
  if (!label || !(error instanceof Failure)) return error;
  return error.message.replace(/^`?[\w.]+`?: /, () => `${label.replace(" (optional)", "")}: `);
}

/**
 * Runs one action at a time in the form or card around `control`, and shows a failure there.
 * Nothing is `disabled` meanwhile, as that would drop the keyboard's place.
 * @param {HTMLElement} control @param {() => unknown} action
 */
async function attempt(control, action) {
  const scope = control.closest(".form, .card") ?? control.parentElement ?? control;
  if (control.closest("[aria-busy]")) return;
  for (const old of scope.querySelectorAll(".failure")) old.remove();
  for (const old of scope.querySelectorAll("[aria-invalid]")) old.removeAttribute("aria-invalid");
  scope.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    const name = error instanceof Failure && error.field?.replace(/^(action\.context|proposal)\./, "");
    const field = name && scope.querySelector(`[name="${CSS.escape(name)}"]`);
    const shown = scope.appendChild(h("div", "failure", problem(withLabel(error, field))));
    shown.scrollIntoView({ block: "nearest" });
    if (field instanceof HTMLElement) {
      field.setAttribute("aria-invalid", "true");
      field.closest("details")?.setAttribute("open", "");
      field.focus();
    }
  } finally {
    scope.removeAttribute("aria-busy");
  }
}

/** @param {Child} text @param {() => unknown} action @param {Attributes | string} [attributes] */
export function button(text, action, attributes) {
  const element = h("button", attributes, text);
  element.type = "button";
  element.addEventListener("click", () => attempt(element, action));
  return element;
}

/** @param {Child} text */
export const submit = (text) => h("button", { type: "submit", class: "primary" }, text);

/** @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} action @param {Child[]} children */
export function form(action, ...children) {
  const element = h("form", "stack", children);
  // A control's name can be a caller's choice, and it would hide the form's own property of that name.
  const holder = h("div", "form", element);
  holder.addEventListener("submit", (event) => {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value)]));
    attempt(holder, () => action(values, element));
  });
  return holder;
}

/** @param {string} name @param {HTMLElement} control @param {string} [hint] */
export function field(name, control, hint) {
  control.id = newId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("p", { class: "hint", id: `${control.id}-hint` }, prose(hint));
  return h("div", "field", h("label", { for: control.id }, name), control, help);
}

/** @param {string} name @param {Attributes} [attributes] */
export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });

const PAUSE_MS = 300;

/** Acts when the typing in `box` pauses, or on Enter. @param {HTMLElement} box @param {AbortSignal} signal @param {() => unknown} action */
export function onPause(box, signal, action) {
  let timer = 0;
  /** @param {number} ms */
  function actIn(ms) {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || action(), ms);
  }
  box.addEventListener("input", () => actIn(PAUSE_MS));
  box.addEventListener("keydown", ({ key }) => key === "Enter" && actIn(0));
}

/** @param {string} name @param {Attributes} [attributes] */
export const textarea = (name, attributes) => h("textarea", { name, rows: 3, ...attributes });

/** @param {string} name @param {string[][]} options Each is a value and its text. @param {string} [chosen] */
export const select = (name, options, chosen) =>
  h(
    "select",
    { name },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** @param {Child} text @param {HTMLInputElement} box */
export const check = (text, box) => h("label", "check", box, h("span", {}, text));

/** @param {string} name @param {boolean} checked */
export const toggle = (name, checked) => input(name, { type: "checkbox", role: "switch", checked });

/** Something that is shown once, with a way to copy it. @param {string} name @param {string} value @param {string} hint */
export function copyable(name, value, hint) {
  const box = h("input", { readonly: true, value, class: "mono" });
  box.addEventListener("focus", () => box.select());
  const copy = button("Copy", async () => {
    box.select();
    await navigator.clipboard.writeText(value);
    copy.textContent = "Copied";
  });
  queueMicrotask(() => box.focus());
  return h("div", "copyable", field(name, box, hint), copy);
}
