// INVARIANT: every node is made here, and a string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element @param {Children} children
 */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const node of nodes(children)) fragment.append(node);
  element.replaceChildren(fragment);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes | string} [attributes] A string is the class. @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value === false || value === null || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/** Leaves the same text alone, as a screen reader would say it again. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} id One that the HTML file has. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let ids = 0;
export const newId = () => `n${++ids}`;

/**
 * Moves the keyboard and a screen reader to something that is not a control.
 * @param {Element | null | undefined} element @param {FocusOptions} [options]
 */
export function focus(element, options) {
  if (!(element instanceof HTMLElement)) return;
  element.tabIndex = -1;
  element.focus(options);
}
