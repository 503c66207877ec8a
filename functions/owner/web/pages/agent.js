/** @import { Child } from "../ui/dom.js" */
/** @import { Context } from "../console/page.js" */
/** @import { Agent, Page, Schemas, Skill } from "../wire.js" */
import { queryOf } from "../console/address.js";
import { admitting } from "../console/admit.js";
import { owner, pages, path } from "../console/api.js";
import { contactList, people } from "../console/contacts.js";
import { grantsCard, invitesCard } from "../console/keys.js";
import { back, card, heading } from "../console/page.js";
import { h } from "../ui/dom.js";
import { live, redrawing } from "../ui/live.js";
import { capped } from "../ui/pieces.js";
import { badge } from "../ui/states.js";
import { label, prose } from "../ui/text.js";
import { facts, folded, json } from "../ui/values.js";

const POLL_MS = 30_000;
const SKILLS_SHOWN = 12;
const MAX_PAGES = 5;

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

/** @param {Agent} agent */
function overview({ id, name, description, enabled, editable, flows, hasEdits }) {
  const [ofAgent, mayEditBar] = [queryOf({ agent: id }), editable.includes("represent")];
  const link = (/** @type {string} */ text, /** @type {string} */ href) => h("li", {}, h("a", { href }, text));
  const links = [
    mayEditBar && link("Edit the bar", path`#/bar/${id}`),
    (flows.length > 0 || editable.includes("flows")) && link("Flows", `#/flows${ofAgent}`),
    link("Revisions", path`#/revisions/${id}`),
    link("Usage", `#/usage${ofAgent}`),
    link("Approvals", `#/approvals${ofAgent}`),
  ];
  const edits = "Changes made in this console are live, but have not been applied from the agent's file yet.";
  return [
    heading(name, h("span", "clamped", description), !enabled && badge("Disabled")),
    h("ul", "onward", links),
    !mayEditBar && h("p", "hint", "The agent's file sets its bar: the prices, dates and terms that it accepts."),
    hasEdits && h("p", "note info", edits),
  ];
}

/** @param {Agent} agent */
function about(agent) {
  const tiers = facts([
    ["Unknown", "Waits for your approval."],
    ...Object.entries(agent.tiers).map(([name, tier]) => /** @type {[string, Child]} */ ([label(name), rights(tier)])),
    ["Blocked", "Is refused."],
  ]);
  const skills = capped(agent.card.skills, SKILLS_SHOWN, (some) => h("ul", "rows", some.map(skillRow)));
  return [
    card("Card", facts([["Address", h("span", "mono", agent.url)]]), folded("The card as JSON", json(agent.card))),
    card("Skills", skills),
    card("Tiers", tiers, h("p", "hint", "A write needs a person or a standing approval. The agent's file sets these.")),
  ];
}

/** @param {string} id */
async function load(id) {
  /** @type {[Agent, Page<Schemas["GrantView"]>, Page<Schemas["InviteView"]>]} */
  const [agent, grants, invites] = await Promise.all([
    owner("GET", path`agents/${id}`),
    pages(path`agents/${id}/grants`, MAX_PAGES),
    pages(path`agents/${id}/invitations`, MAX_PAGES),
  ]);
  const holders = [...grants.items, ...invites.items].map(({ contact }) => contact);
  const isCut = grants.next !== null || invites.next !== null;
  return { agent, apps: { grants: grants.items, invites: invites.items, known: await people(id, holders), isCut } };
}

/** @param {Context} context */
export async function render({ id, query, signal }) {
  /** @typedef {Awaited<ReturnType<typeof load>>} Loaded */
  const [top, apps, side] = [h("div", "stack"), h("div", "stack"), h("div", "stack wide")];
  const [drawTop, drawSide] = [redrawing(top, overview), redrawing(side, about)];
  const drawApps = redrawing(apps, (/** @type {Loaded["apps"]} */ { grants, invites, known, isCut }) => [
    invitesCard(invites, () => state.refresh(), known),
    grantsCard(grants, () => state.refresh(), known),
    isCut && h("p", "hint", "There are more than these. A contact's page has all of its own."),
  ]);
  /** @param {Loaded} loaded */
  function show({ agent, apps }) {
    drawTop(agent);
    drawSide(agent);
    drawApps(apps);
  }
  const [state, contacts] = await Promise.all([
    live({ load: () => load(id), show, everyMs: POLL_MS, signal }),
    contactList(id, query, signal),
  ]);
  const refresh = () => Promise.all([contacts.refresh(), state.refresh()]);
  const who = h("div", "stack wide", admitting(id, refresh), contacts.element);
  return [back("#/agents", "Agents"), top, state.trouble, h("div", "halves", who, h("div", "stack wide", apps, side))];
}
