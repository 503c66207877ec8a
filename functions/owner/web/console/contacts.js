// An agent's contacts, with their tiers, attributes and keys.

/** @import { Contact, IssuedKey, Key, Tier } from "../wire.js" */
import { fill, focus, h } from "../ui/dom.js";
import { button, check, copyable, field, form, input, select, submit } from "../ui/forms.js";
import { badge, empty } from "../ui/states.js";
import { label, moment, when } from "../ui/text.js";
import { asText, facts } from "../ui/values.js";
import { all, owner, path } from "./api.js";
import { card, isSure, toast } from "./page.js";

const TIERS = ["unknown", "known", "trusted", "blocked"].map((tier) => [tier, label(tier)]);
const SCOPES = [
  { scope: "a2a", text: "Send A2A messages", checked: true },
  { scope: "mcp:*", text: "Make proposals, and use MCP", checked: true },
  { scope: "confirm", text: "Confirm writes (only for a client that asks a person)", checked: false },
];

/** Saved by a button, as arrow keys would pass through tiers that act on what waits. @param {Contact} contact */
function tierPicker(contact) {
  const picker = select("tier", TIERS, contact.tier);
  picker.ariaLabel = `Tier of ${contact.name}`;
  const save = button("Save", saveTier, { class: "primary", hidden: true });
  async function saveTier() {
    const tier = /** @type {Tier} */ (picker.value);
    await owner("PUT", path`contacts/${contact.id}/tier`, { tier });
    contact.tier = tier;
    toast(`${contact.name} is now ${tier}.`);
    picker.focus();
    save.hidden = true;
  }
  picker.addEventListener("change", () => {
    save.hidden = picker.value === contact.tier;
  });
  return h("div", "row fixed", picker, save);
}

/** The names stay as they are written, since rules use them. @param {Contact} contact */
const details = ({ attributes = {}, isDeclared }) => [
  isDeclared && h("p", "hint", "The agent's file sets its tier and attributes. You can still block it."),
  facts(Object.entries(attributes).map(([name, value]) => [name, asText(value)])),
];

/** @param {string} agent @param {() => Promise<void>} reload */
function keyForm(agent, reload) {
  const issued = h("div", "panel");
  const tiers = [["", "Known, if new"], ...TIERS.filter(([tier]) => tier === "known" || tier === "trusted")];
  const boxes = SCOPES.map(({ scope, text, checked }) => check(text, input(scope, { type: "checkbox", checked })));
  const making = form(
    async ({ name, tier, ...ticked }, element) => {
      const wanted = { name, tier: tier || undefined, scopes: Object.keys(ticked) };
      if (wanted.scopes.length === 0) throw new Error("Tick at least one thing that the key may do.");
      /** @type {IssuedKey} */
      const { key } = await owner("POST", path`agents/${agent}/keys`, wanted);
      element.reset();
      fill(issued, copyable(`Key for ${name}`, key, "Copy it now. Postern keeps only its hash."));
      await reload();
    },
    h(
      "div",
      "columns",
      field("Contact's name", input("name", { required: true })),
      field("Tier", select("tier", tiers)),
    ),
    h("fieldset", {}, h("legend", {}, "The key may"), boxes),
    h("div", "actions", submit("Make a key")),
  );
  return card("New key", making, issued);
}

/** @param {string} agent */
export async function contacts(agent) {
  const list = h("div");

  /** @param {Contact} contact @param {Key} key */
  function keyRow({ name }, { id, scopes, createdAt, expiresAt, revokedAt }) {
    const revoke = async () => {
      if (!(await isSure(`Revoke ${name}'s key?`, "It stops working at once, and for good.", "Revoke"))) return;
      await owner("DELETE", path`keys/${id}`);
      toast("The key is revoked.");
      await load();
      focus(list);
    };
    const hasExpired = Boolean(expiresAt && Date.parse(expiresAt) <= Date.now());
    const expiry = expiresAt && !revokedAt && [hasExpired ? " · expired " : " · expires ", moment(expiresAt)];
    const made = [` · ${scopes.join(", ")} · `, when(createdAt)];
    const about = h("p", "hint", h("span", "mono", `…${id.slice(-6)}`), made, expiry);
    const ended = revokedAt ? badge("Revoked") : hasExpired && badge("Expired");
    return h("div", "spread middle lesser", about, ended || button("Revoke", revoke));
  }

  async function load() {
    /** @type {[Contact[], Key[]]} */
    const [people, keys] = await Promise.all([all(path`agents/${agent}/contacts`), all(path`agents/${agent}/keys`)]);
    const rows = people
      .sort((a, b) => a.name.localeCompare(b.name))
      .map((contact) => {
        const theirs = keys.filter((key) => key.contact === contact.id).map((key) => keyRow(contact, key));
        const title = h("div", "spread middle", h("b", {}, contact.name), tierPicker(contact));
        return h("li", {}, title, details(contact), theirs);
      });
    const none = empty("No contacts yet", "Make a key below, and give it to the agent that will call.");
    fill(list, rows.length > 0 ? h("ul", "rows", rows) : none);
  }

  await load();
  return [card("Contacts", list), keyForm(agent, load)];
}
