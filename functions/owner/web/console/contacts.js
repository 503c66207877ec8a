// An agent's contacts: finding one, and naming one on another page.

/** @import { Contact, Page, Tier } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { h } from "../ui/dom.js";
import { field, input, onPause } from "../ui/forms.js";
import { badge, empty } from "../ui/states.js";
import { label, when } from "../ui/text.js";
import { queryOf, setQuery } from "./address.js";
import { all, owner, page, path } from "./api.js";
import { contactLink, selfNamed } from "./page.js";
import { pagedList } from "./paged.js";

const A_PAGE = 15;
const POLL_MS = 30_000;
/** For more names than this, the whole list takes fewer requests. */
const MAX_READ_SINGLY = 6;

/** @type {Record<Tier, Tone>} */
export const TIERS = { unknown: "plain", known: "info", trusted: "good", blocked: "bad" };

/** @param {Contact} contact */
export const tierBadge = ({ tier, erasedAt }) => (erasedAt ? badge("Erased") : badge(label(tier), TIERS[tier]));

/** @param {Contact} contact */
export const nameOf = ({ name, erasedAt }) => (erasedAt ? "An erased contact" : name);

/** @param {string} agent @param {string} q */
export const contactsRoute = (agent, q) => path`agents/${agent}/contacts` + queryOf({ q });

/** @typedef {Record<string, Contact | undefined>} People */

/** The contacts that have these ids. @param {string} agent @param {string[]} ids @returns {Promise<People>} */
export async function people(agent, ids) {
  const wanted = new Set(ids);
  /** @type {Contact[]} */
  const found = await (wanted.size > MAX_READ_SINGLY
    ? all(contactsRoute(agent, ""))
    : Promise.all([...wanted].map((id) => owner("GET", path`contacts/${id}`))));
  return Object.fromEntries(found.filter(({ id }) => wanted.has(id)).map((contact) => [contact.id, contact]));
}

/** @param {People} known @param {string} id */
export function linkToContact(known, id) {
  const contact = known[id];
  const link = contactLink({ contact: id, contactName: contact ? nameOf(contact) : id });
  return h("span", "row", link, contact && selfNamed(contact));
}

/** @param {Contact} contact */
function row(contact) {
  const name = h("p", "row", h("b", "clamped", h("bdi", {}, nameOf(contact))), selfNamed(contact));
  const origin = h("p", "hint", contact.isDeclared ? "In the agent's file" : ["Added ", when(contact.createdAt)]);
  const link = { href: path`#/contacts/${contact.id}`, class: "spread middle" };
  return h("li", {}, h("a", link, h("div", {}, name, origin), tierBadge(contact)));
}

/** A partner comes before a stranger who has taken its name, and the erased come last. @param {Contact} a @param {Contact} b */
const inOrder = (a, b) =>
  Number(!!a.erasedAt) - Number(!!b.erasedAt) ||
  a.name.localeCompare(b.name, undefined, { numeric: true }) ||
  Number(!!a.isSelfNamed) - Number(!!b.isSelfNamed);

/** One of the server's pages holds thousands of contacts, in no useful order. @param {string} route @param {number} most */
async function firstContacts(route, most) {
  /** @type {Page<Contact>} */
  let { items, next } = await page(route, null);
  while (items.length < most && next !== null) {
    const more = await page(route, next);
    [items, next] = [items.concat(more.items), more.next];
  }
  return { items: items.sort(inOrder).slice(0, most), next: items.length > most ? "" : next };
}

/** @param {string} agent @param {URLSearchParams} query @param {AbortSignal} signal */
export async function contactList(agent, query, signal) {
  const search = input("q", { type: "search", maxlength: 200, value: query.get("q"), enterkeyhint: "search" });
  const none = () =>
    search.value.trim()
      ? empty("No contact has that name", "Try fewer letters.")
      : empty("No contacts yet", "Make a key for an agent that will call, or invite a person's assistant.");
  const list = await pagedList({
    load: (pages) => firstContacts(contactsRoute(agent, search.value.trim()), pages * A_PAGE),
    row,
    none,
    more: "Show more",
    everyMs: POLL_MS,
    signal,
  });
  onPause(search, signal, () => {
    setQuery({ q: search.value.trim() });
    return list.restart();
  });
  const finding = h("div", { role: "search" }, field("Find a contact", search));
  return { element: h("section", "stack", h("h2", {}, "Contacts"), finding, list.element), refresh: list.refresh };
}
