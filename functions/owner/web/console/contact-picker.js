// Finds a contact by name. An agent can have very many, so only matches are ever loaded.

/** @import { AgentSummary, Contact } from "../wire.js" */
import { fill, h } from "../ui/dom.js";
import { button, field, input, onPause } from "../ui/forms.js";
import { problem } from "../ui/states.js";
import { page, path } from "./api.js";
import { agentName, selfNamed } from "./page.js";

const MOST_SHOWN = 6;

/** @param {() => AgentSummary[]} among @param {(contact: Contact) => unknown} onPick @param {AbortSignal} signal */
export function contactPicker(among, onPick, signal) {
  const box = input("contact", { type: "search", maxlength: 200, placeholder: "Part of a name" });
  const [status, choices] = [h("p", { class: "hint", role: "status" }), h("div", "panel stack tight")];

  /** @param {Contact} contact */
  function choice(contact) {
    const text = [h("bdi", {}, contact.name), h("span", "hint", agentName(among(), contact.agent)), selfNamed(contact)];
    return button(text, () => {
      box.value = "";
      fill(status);
      fill(choices);
      return onPick(contact);
    });
  }

  /** @param {string} name */
  async function matches(name) {
    const found = await Promise.all(among().map(({ id }) => page(path`agents/${id}/contacts?q=${name}`, null)));
    /** @type {Contact[]} */
    const contacts = found.flatMap(({ items }) => items).sort((a, b) => a.name.localeCompare(b.name));
    const hasMore = contacts.length > MOST_SHOWN || found.some(({ next }) => next !== null);
    const whole = contacts.length > 0 ? "Choose one:" : "No contact has that name.";
    return [hasMore ? "There may be more. Type more of the name." : whole, contacts.slice(0, MOST_SHOWN).map(choice)];
  }

  onPause(box, signal, async () => {
    const name = box.value.trim();
    const [said, shown] = name ? await matches(name).catch((error) => ["", problem(error)]) : [];
    if (box.value.trim() !== name) return;
    fill(status, said);
    fill(choices, shown);
  });
  return h("div", "picker", field("Contact", box), status, choices);
}
