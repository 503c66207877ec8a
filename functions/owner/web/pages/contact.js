/** @import { Child } from "../ui/dom.js" */
/** @import { Context } from "../console/page.js" */
/** @import { AgentSummary, Contact, Key, Schemas } from "../wire.js" */
import { queryOf } from "../console/address.js";
import { admitting } from "../console/admit.js";
import { all, owner, path } from "../console/api.js";
import { attributesCard } from "../console/attributes.js";
import { nameOf, TIERS, tierBadge } from "../console/contacts.js";
import { eraseCard, erasureCard } from "../console/erasure.js";
import { grantsCard, invitesCard, keysCard } from "../console/keys.js";
import { back, heading, selfNamed, toast } from "../console/page.js";
import { sessionPreview } from "../console/session-list.js";
import { usageCard } from "../console/usage.js";
import { focus, h } from "../ui/dom.js";
import { field, form, select, submit } from "../ui/forms.js";
import { live, redrawing, refill } from "../ui/live.js";
import { later } from "../ui/pieces.js";
import { label, when } from "../ui/text.js";

const POLL_MS = 15_000;

/** @param {Contact} contact @param {AgentSummary} agent */
function overview(contact, agent) {
  const { id, erasedAt, isSelfNamed, createdAt } = contact;
  const lead = [`A contact of ${agent.name}, added `, when(createdAt), ". ", h("span", "mono unbroken", id)];
  const inbox = h("a", { href: `#/inbox${queryOf({ agent: agent.id, contact: id })}` }, "Its inbox items");
  const caution =
    "This contact chose its own name, so it may not be who it says. Ask by another way before you trust it.";
  return [
    heading(nameOf(contact), lead, h("p", "row", tierBadge(contact), !erasedAt && selfNamed(contact))),
    !erasedAt && [isSelfNamed && h("p", "note wait", caution), h("ul", "onward", h("li", {}, inbox))],
  ];
}

/**
 * It is saved by a button, as arrow keys would pass through tiers that act on what waits.
 * @param {Pick<Contact, "id" | "name" | "tier" | "isDeclared">} contact @param {() => unknown} refresh
 */
function tierCard({ id, name, tier, isDeclared }, refresh) {
  const tiers = isDeclared && tier !== "blocked" ? [tier, "blocked"] : Object.keys(TIERS);
  const options = tiers.map((one) => [one, label(one)]);
  const hint = isDeclared
    ? "The agent's file sets its tier. You can block it, and lift the block by choosing that tier again."
    : "A change also applies to its requests that wait for approval.";
  const saving = form(
    async (wanted) => {
      await owner("PUT", path`contacts/${id}/tier`, wanted);
      toast(`${name} is now ${wanted.tier}.`);
      await refresh();
    },
    h("div", "beside", field("Tier", select("tier", options, tier)), submit("Save tier")),
    h("p", "hint", hint),
  );
  return h("div", "card", saving);
}

/** @param {AgentSummary} agent @param {string} contact @param {AbortSignal} signal */
function sessions(agent, contact, signal) {
  const list = h("div");
  const load = () => sessionPreview(agent, { contact }, h("p", "card quiet", "No sessions yet."));
  const state = live({ load, show: (rows) => refill(list, rows), everyMs: POLL_MS, signal });
  return h("section", "stack", h("h2", {}, "Sessions"), later(state.then(({ trouble }) => [trouble, list])));
}

/** @typedef {{contact: Contact, keys: Key[], invites: Schemas["InviteView"][], grants: Schemas["GrantView"][]}} Loaded */

/** @param {Context} context */
export async function render({ id, agents, signal }) {
  const agentId = id.split(".")[0];
  const agent = agents.find((one) => one.id === agentId) ?? { id: agentId, name: agentId, enabled: false };
  const refresh = () => state.refresh();
  /** @type {((loaded: Loaded) => void)[]} */
  const parts = [];

  /**
   * A part that is drawn again only when its own facts change, so that one form's save leaves the others alone.
   * @template T
   * @param {(loaded: Loaded) => T} pick @param {(facts: T) => Child} draw
   */
  function part(pick, draw) {
    const element = h("div", "panel stack wide");
    const redraw = redrawing(element, draw);
    parts.push((loaded) => redraw(pick(loaded)));
    return element;
  }

  /** @param {Loaded} loaded */
  const who = ({ contact: { name, isDeclared, isSelfNamed, isFromIssuer, erasedAt } }) =>
    erasedAt ? null : { id, name, isDeclared, isOwnerNamed: !isSelfNamed && !isFromIssuer };
  const top = part(
    ({ contact }) => contact,
    (contact) => overview(contact, agent),
  );
  async function showErasure() {
    await refresh();
    focus(top.querySelector("h1"));
  }
  const activity = [
    part(
      (loaded) => who(loaded) && { ...loaded.contact, attributes: undefined },
      (contact) => contact && tierCard(contact, refresh),
    ),
    part(
      ({ contact }) => Boolean(contact.erasedAt),
      (isErased) => (isErased ? erasureCard(id, signal) : sessions(agent, id, signal)),
    ),
    usageCard(agent.id, id, signal),
  ];
  const access = [
    // A key is made by name, and a name leads only to a contact that an owner gave it to.
    part(who, (contact) => contact?.isOwnerNamed && admitting(agent.id, refresh, contact.name)),
    part(
      (loaded) => who(loaded) && { name: loaded.contact.name, keys: loaded.keys },
      (held) => held && keysCard(held.keys, held.name, refresh),
    ),
    part(
      (loaded) => who(loaded) && loaded.invites,
      (invites) => invites && invitesCard(invites, refresh),
    ),
    part(
      (loaded) => who(loaded) && loaded.grants,
      (grants) => grants && grantsCard(grants, refresh),
    ),
    part(
      (loaded) => who(loaded) && { id, isDeclared: loaded.contact.isDeclared, attributes: loaded.contact.attributes },
      (contact) => contact && attributesCard(contact, refresh),
    ),
    part(who, (contact) => contact && eraseCard(contact, showErasure)),
  ];

  async function load() {
    const theirs = (/** @type {string} */ list) => all(path`agents/${agent.id}/${list}?contact=${id}`);
    const [contact, keys, invites, grants] = await Promise.all([
      owner("GET", path`contacts/${id}`),
      theirs("keys"),
      theirs("invitations"),
      theirs("grants"),
    ]);
    return { contact, keys, invites, grants };
  }
  const show = (/** @type {Loaded} */ loaded) => parts.map((draw) => draw(loaded));
  const state = await live({ load, show, everyMs: POLL_MS, signal });
  return [
    back(path`#/agents/${agent.id}`, agent.name),
    top,
    state.trouble,
    h("div", "halves", h("div", "stack wide", activity), h("div", "stack wide", access)),
  ];
}
