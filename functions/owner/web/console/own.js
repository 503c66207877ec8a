// The frames of the pages for what a person puts to peers: a list beside the form for another, and one item.

/** @import { Child } from "../ui/dom.js" */
import { fill, h, setText } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { when } from "../ui/text.js";
import { pages } from "./api.js";
import { card, heading } from "./page.js";
import { pagedList } from "./paged.js";

const TITLE_CHARS = 60;

/** @typedef {{href: string, title: string, badge: Child, about?: Child, at: string}} Row */

/** @param {Row} row */
function linked({ href, title, badge, about, at }) {
  const top = h("div", "spread", h("b", { class: "clamped", dir: "auto" }, title), badge);
  const rest = [about && h("p", "clamped", about), h("p", "hint", when(at))];
  return h("li", {}, h("a", { href, class: "stack tight" }, top, rest));
}

/** Stands in for a form that needs a peer. @param {string} title */
export const noPeers = (title) => empty(title, "This deployment has no peers. Ask whoever runs it to add some.");

/**
 * @template T
 * @param {object} page
 * @param {string} page.title @param {string} page.lead
 * @param {string} page.noun What one item is called.
 * @param {string} page.route @param {(item: T) => Row | false} page.row
 * @param {HTMLElement} page.form @param {AbortSignal} page.signal
 */
export async function ownPage({ title, lead, noun, route, row, form, signal }) {
  const { element } = await pagedList({
    load: (most) => pages(route, most),
    row(/** @type {T} */ item) {
      const shown = row(item);
      return shown && linked(shown);
    },
    none: () => empty(`No ${noun}s yet`, "Yours will be listed here, on any device. Nobody else sees them."),
    signal,
  });
  const first = /** @type {HTMLElement | null} */ (form.querySelector("input, select, textarea"));
  // In one column, the form is below the whole list.
  const jump = first && button(`New ${noun}`, () => first.focus(), "jump");
  return [heading(title, lead, jump), h("div", "halves", element, first ? card(`New ${noun}`, form) : form)];
}

/** The start of a long text, cut at a space if one is near. @param {string} text */
export function shortened(text) {
  const points = [...text.trim().replace(/\s+/g, " ")];
  const start = points.slice(0, TITLE_CHARS).join("");
  return points.length > TITLE_CHARS ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
}

/** One item's heading. It changes in place, so that the keyboard stays on it and a new state is read out. */
export function liveHeading() {
  const [title, lead, state] = [h("bdi"), h("span"), h("div", { role: "status" })];
  return {
    element: heading(title, lead, state),
    /** @param {string} name @param {string} about @param {HTMLElement} [badge] */
    show(name, about, badge) {
      setText(title, shortened(name));
      setText(lead, about);
      if (badge && badge.textContent !== state.textContent) fill(state, badge);
    },
  };
}
