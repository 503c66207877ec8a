// The two ways to let someone in: a key for an agent, and an invitation for a person's assistant.

/** @import { Child } from "../ui/dom.js" */
/** @import { Contact, IssuedKey, Schemas } from "../wire.js" */
import { fill, h } from "../ui/dom.js";
import { button, copyable, field, form, input, select, submit } from "../ui/forms.js";
import { moment } from "../ui/text.js";
import { keeping, typed } from "../ui/typed.js";
import { all, owner, path } from "./api.js";
import { contactsRoute } from "./contacts.js";
import { card, isSure } from "./page.js";
import { scopeBoxes, scopesIn } from "./scopes.js";

const DAY_MS = 86_400_000;
const TIERS = [
  ["", "Known, if new"],
  ["known", "Known"],
  ["trusted", "Trusted"],
];
const LIFETIMES = [
  ["", "Never"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
];

/** @typedef {{name: string, tier?: string}} Who */

/**
 * @typedef {object} Way
 * @property {string} title @property {string} help @property {string} verb
 * @property {string} thing What is made.
 * @property {() => Child} fields
 * @property {(agent: string, who: Who, values: Record<string, string>) => Promise<{contact: string, tier: string, draw: () => Child}>} make
 */

/** @type {Way[]} */
const WAYS = [
  {
    title: "New key",
    help: "For an agent or a program that will call.",
    verb: "Make a key",
    thing: "key",
    fields: () => [field("Expires", select("days", LIFETIMES)), scopeBoxes("The key may", ["a2a", "mcp:*"])],
    async make(agent, who, values) {
      const expiresAt = values.days ? new Date(Date.now() + Number(values.days) * DAY_MS) : undefined;
      /** @type {IssuedKey} */
      const made = await owner("POST", path`agents/${agent}/keys`, { ...who, scopes: scopesIn(values), expiresAt });
      return {
        ...made,
        draw: () => copyable(`Key for ${who.name}`, made.key, "Copy it now. Postern keeps only its hash."),
      };
    },
  },
  {
    title: "Invite",
    help: "For a person who will connect an assistant, such as Claude or ChatGPT.",
    verb: "Make an invitation",
    thing: "invitation",
    fields: () => null,
    async make(agent, who) {
      /** @type {Schemas["IssuedInvite"]} */
      const made = await owner("POST", path`agents/${agent}/invitations`, who);
      const once = `They enter it on the page that opens. It works once, until ${moment(made.expiresAt)}. Copy it now.`;
      const draw = () => [
        copyable("Address to send", made.url, "They add it to their assistant, as a connector."),
        copyable(`Code for ${who.name}`, made.code, once),
      ];
      return { ...made, draw };
    },
  },
];

/** A tier that comes with a key replaces the contact's own, and so would lift a block. @param {string} agent @param {Who} who */
async function mayGiveTier(agent, { name, tier }) {
  /** @type {Contact[]} */
  const alike = tier ? await all(contactsRoute(agent, name)) : [];
  const isSame = (/** @type {Contact} */ contact) =>
    !contact.isSelfNamed &&
    !contact.isFromIssuer &&
    !contact.erasedAt &&
    contact.name.localeCompare(name, "en", { sensitivity: "base" }) === 0;
  if (alike.find(isSame)?.tier !== "blocked") return true;
  return isSure(`Unblock ${name}?`, `This contact is blocked. As ${tier}, its earlier keys work again too.`, "Unblock");
}

/** @param {Way} way @param {string} agent @param {() => unknown} refresh @param {string} [name] */
function panel(way, agent, refresh, name) {
  const issued = h("div", "panel stack");
  const naming = !name && [
    field("Contact's name", input("name", { required: true, maxlength: 200 })),
    field("Tier", select("tier", TIERS)),
  ];
  const making = form(
    async (values, element) => {
      const who = { name: name ?? values.name.trim(), tier: values.tier || undefined };
      if (!(await mayGiveTier(agent, who))) return;
      const { contact, tier, draw } = await way.make(agent, who, values);
      element.reset();
      const remedy = name ? "change its tier" : h("a", { href: path`#/contacts/${contact}` }, "change its tier");
      const warning = [`${who.name} is blocked, so this ${way.thing} will not work until you `, remedy, "."];
      fill(issued, tier === "blocked" && h("p", { class: "note wait", role: "alert" }, warning), draw());
      await refresh();
    },
    naming && h("div", "columns", naming),
    way.fields(),
    h("div", "actions", submit(way.verb)),
  );
  const key = `admit.${way.thing}.${agent}.${name ?? ""}`;
  const element = card(way.title, h("p", "hint", way.help), keeping(key, making), issued);
  element.hidden = typed(key) === null;
  return element;
}

/**
 * A button for each way, which opens its form. What a form has made stays in it until the page is left.
 * @param {string} agent @param {() => unknown} refresh @param {string} [name] The contact, if it is settled.
 */
export function admitting(agent, refresh, name) {
  const panels = WAYS.map((way) => panel(way, agent, refresh, name));
  const buttons = WAYS.map(({ title }, at) => button(title, () => toggle(panels[at])));
  const mark = () => {
    for (const [at, one] of buttons.entries()) one.ariaExpanded = String(!panels[at].hidden);
  };
  /** @param {HTMLElement} chosen */
  function toggle(chosen) {
    for (const one of panels) one.hidden = one !== chosen || !one.hidden;
    mark();
    /** @type {HTMLElement | null} */ (chosen.querySelector("input, select, button"))?.focus();
  }
  mark();
  return h("div", "stack", h("div", { class: "actions even ways", "data-repeatable": true }, buttons), panels);
}
