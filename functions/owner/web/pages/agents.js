/** @import { Context } from "../console/page.js" */
import { path } from "../console/api.js";
import { heading } from "../console/page.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/states.js";

/** @param {Context} context */
export async function render({ agents }) {
  const rows = agents.map(({ id, name, enabled }) => {
    const text = h("div", {}, h("b", {}, name), h("p", "hint mono", id));
    const state = enabled ? badge("Open", "good") : badge("Disabled");
    return h("li", {}, h("a", { href: path`#/agents/${id}`, class: "spread middle" }, text, state));
  });
  return [heading("Agents", "Each one's card, skills, contacts and keys."), h("ul", "card links", rows)];
}
