// What the console's pages share.

/** @import { Child } from "../ui/dom.js" */
/** @import { AgentSummary, Me } from "../wire.js" */
import { byId, fill, h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { openDialog } from "../ui/pieces.js";
import { badge, problem } from "../ui/states.js";
import { prose } from "../ui/text.js";
import { place, setQuery } from "./address.js";
import { path } from "./api.js";

/**
 * @typedef {object} Context
 * @property {Me} me
 * @property {AgentSummary[]} agents
 * @property {string} id What follows the page's name in the address, if anything.
 * @property {string[]} ids The same, and any steps after it.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the person leaves the page.
 */

/** @param {Child} title @param {Child} lead @param {Child} [control] */
export const heading = (title, lead, control) =>
  h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "quiet", lead)), control);

/** If that page led here, this goes back to it, with its filters and its place. @param {string} href @param {string} text */
export function back(href, text) {
  const { from } = place();
  const leadsBack = from?.split("?")[0] === href;
  const link = h("a", { class: "back", href: leadsBack ? from : href }, text);
  link.addEventListener("click", (event) => {
    if (!leadsBack || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.back();
  });
  return link;
}

/** Marks a contact who chose its own name, and so may have taken a partner's. @param {{isSelfNamed?: boolean}} about */
export const selfNamed = ({ isSelfNamed }) => isSelfNamed && badge("Name not verified", "wait");

/** @param {{contact: string, contactName: string}} about */
export const contactLink = ({ contact, contactName }) =>
  h("a", { href: path`#/contacts/${contact}` }, h("bdi", {}, contactName));

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", "card stack", h("h2", {}, title), children);

/** @param {AgentSummary[]} agents @param {string} id */
export const agentName = (agents, id) => agents.find((agent) => agent.id === id)?.name ?? id;

const CHOSEN = "postern.agent";

/**
 * A choice of agent, which is in the address and is remembered from page to page, and what `draw` makes of it.
 * @param {Context} context @param {(agent: string, signal: AbortSignal) => Promise<Child>} draw
 */
export async function perAgent({ agents, query, signal }, draw) {
  const options = agents.map(({ id, name }) => [id, name]);
  const picker = select("agent", options, query.get("agent") ?? sessionStorage.getItem(CHOSEN) ?? undefined);
  let shown = new AbortController();
  const drawChosen = () => draw(picker.value, AbortSignal.any([signal, shown.signal]));
  const body = h("div", "stack wide", await drawChosen());
  picker.addEventListener("change", async () => {
    const agent = picker.value;
    sessionStorage.setItem(CHOSEN, agent);
    setQuery({ agent });
    shown.abort();
    const mine = new AbortController();
    shown = mine;
    // What is shown belongs to the agent before, so it must take no more input.
    body.inert = true;
    const content = await drawChosen().catch(problem);
    if (shown === mine) fill(body, content).inert = false;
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
 * @param {string} question @param {Child} consequence @param {string} verb
 * @param {"danger" | "primary"} [look] Of the button that goes ahead. @returns {Promise<boolean>}
 */
export function isSure(question, consequence, verb, look = "danger") {
  const answers = [h("button", { value: "" }, "Cancel"), h("button", { value: "yes", class: look }, verb)];
  const body = [h("div", "quiet stack tight", consequence), h("div", "actions", answers)];
  const dialog = openDialog(question, () => h("form", { method: "dialog", class: "stack" }, body));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
