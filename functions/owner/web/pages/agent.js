/** @import { Context } from "../console/page.js" */
/** @import { Agent, Skill } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { contacts } from "../console/contacts.js";
import { back, card, heading } from "../console/page.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/states.js";
import { label, prose } from "../ui/text.js";
import { facts, folded, json } from "../ui/values.js";

/** @param {Skill} skill */
function skillRow({ id, description, tags = [] }) {
  const effect = tags.includes("act") ? badge("Writes", "wait") : tags.includes("read") && badge("Reads");
  return h("li", {}, h("p", "row", h("code", {}, id), effect), h("p", "hint", prose(description)));
}

/** @param {Agent["tiers"][string]} tier */
function rights({ mode, tools }) {
  const how = mode === "auto" ? "Reads are answered at once." : "You see each reply before it goes.";
  const globs = tools.map((glob) => `\`${glob}\``).join(", ");
  return prose(`${how} ${globs ? `Tools: ${globs}` : "No tools."}`);
}

/** @param {Context} context */
export async function render({ id }) {
  /** @type {[Agent, HTMLElement[]]} */
  const [agent, people] = await Promise.all([owner("GET", path`agents/${id}`), contacts(id)]);
  const tiers = facts([
    ["Unknown", "Waits for your approval."],
    ...Object.entries(agent.tiers).map(([name, tier]) => /** @type {[string, any]} */ ([label(name), rights(tier)])),
    ["Blocked", "Is refused."],
  ]);
  const address = facts([["Address", h("span", "mono", agent.url)]]);
  const about = [
    card("Card", address, folded("The card as JSON", json(agent.card))),
    card("Skills", h("ul", "rows", agent.card.skills.map(skillRow))),
    card("Tiers", tiers, h("p", "hint", "A write needs a person or a standing approval. The agent's file sets these.")),
  ];
  return [
    back("#/agents", "Agents"),
    heading(agent.name, agent.description, !agent.enabled && badge("Disabled")),
    h("div", "halves", h("div", "stack wide", people), h("div", "stack wide", about)),
  ];
}
