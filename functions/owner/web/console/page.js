// What the console's pages share.

/** @import { Child } from "../ui/dom.js" */
/** @import { AgentSummary, Me } from "../wire.js" */
import { byId, fill, h, newId } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { problem } from "../ui/states.js";
import { prose } from "../ui/text.js";

/**
 * @typedef {object} Context
 * @property {Me} me
 * @property {AgentSummary[]} agents
 * @property {string} id What follows the page's name in the address, if anything.
 * @property {AbortSignal} signal Aborts when the person leaves the page.
 */

/** @param {string} title @param {Child} lead @param {Child} [control] */
export const heading = (title, lead, control) =>
  h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "quiet", lead)), control);

/** @param {string} href @param {string} text */
export const back = (href, text) => h("a", { class: "back", href }, text);

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", "card stack", h("h2", {}, title), children);

/** @param {AgentSummary[]} agents @param {string} id */
export const agentName = (agents, id) => agents.find((agent) => agent.id === id)?.name ?? id;

const CHOSEN = "postern.agent";

/**
 * A choice of agent, which is remembered from page to page, and what `draw` makes of it.
 * @param {AgentSummary[]} agents @param {(agent: string) => Promise<Child>} draw
 * @param {string} [everyAgent] Offers all of them under this name, with an empty id.
 */
export async function perAgent(agents, draw, everyAgent) {
  const options = agents.map(({ id, name }) => [id, name]);
  const picker = everyAgent
    ? select("agent", [["", everyAgent], ...options])
    : select("agent", options, sessionStorage.getItem(CHOSEN) ?? undefined);
  const body = h("div", "stack wide", await draw(picker.value));
  picker.addEventListener("change", async () => {
    const agent = picker.value;
    if (agent) sessionStorage.setItem(CHOSEN, agent);
    // What is shown belongs to the agent before, so it must take no more input.
    body.inert = true;
    const content = await draw(agent).catch(problem);
    if (picker.value === agent) fill(body, content).inert = false;
  });
  return { picker: agents.length > 1 && field("Agent", picker), body };
}

const TOAST_MS = 6000;

/** @param {string} text */
export function toast(text) {
  const note = h("p", {}, prose(text));
  fill(byId("toast"), note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/**
 * Asks before something that cannot be taken back.
 * @param {string} question @param {Child} consequence @param {string} verb @returns {Promise<boolean>}
 */
export function isSure(question, consequence, verb) {
  const id = newId();
  const answers = [h("button", { value: "" }, "Cancel"), h("button", { value: "yes", class: "danger" }, verb)];
  const body = [h("h2", { id }, question), h("div", "quiet stack tight", consequence), h("div", "actions", answers)];
  const dialog = h("dialog", { "aria-labelledby": id }, h("form", { method: "dialog", class: "stack" }, body));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
