/** @import { Context } from "../console/page.js" */
/** @import { Item } from "../wire.js" */
import { all, path } from "../console/api.js";
import { itemCard } from "../console/item.js";
import { agentName, heading } from "../console/page.js";
import { poll } from "../http.js";
import { fill, focus, h } from "../ui/dom.js";
import { check, toggle } from "../ui/forms.js";
import { empty, problem } from "../ui/states.js";
import { count } from "../ui/text.js";

const POLL_MS = 10_000;

/** @param {Context} context */
export async function render({ agents, signal }) {
  /** @type {Map<string, {card: HTMLElement, drawn: string}>} */
  const shown = new Map();
  const list = h("div", "stack wide");
  const lead = h("span", { role: "status" });
  const trouble = h("div", "panel");
  const clear = empty("All clear", "Strangers, offers that need your call and writes to confirm will appear here.");
  const everything = toggle("all", false);
  let looks = 0;

  function tally() {
    lead.textContent = shown.size > 0 ? `${count(shown.size, "item")} for you` : "Nothing waits for you";
    clear.hidden = shown.size > 0;
  }

  /** @param {string} id */
  function remove(id) {
    const card = shown.get(id)?.card;
    const next = card?.nextElementSibling ?? card?.previousElementSibling ?? clear;
    const hadFocus = card?.contains(document.activeElement);
    card?.remove();
    shown.delete(id);
    tally();
    // The card, and not its button: a held key must not answer the next item.
    if (hadFocus) focus(next);
  }

  /** A card stays as it is unless its item has changed, and new ones go last, so nothing moves under a finger. @param {Item} item */
  function place(item) {
    const [old, drawn] = [shown.get(item.id), JSON.stringify(item)];
    if (old?.drawn === drawn) return;
    const card = itemCard(item, agentName(agents, item.agent), () => {
      remove(item.id);
      refresh();
    });
    if (old) old.card.replaceWith(card);
    else list.append(card);
    shown.set(item.id, { card, drawn });
  }

  async function look() {
    const mine = ++looks;
    const query = everything.checked ? "?all=true" : "";
    /** @type {Item[]} */
    const items = (await Promise.all(agents.map(({ id }) => all(path`agents/${id}/inbox` + query)))).flat();
    // An earlier look could bring back an item that has just been answered.
    if (mine !== looks) return;
    for (const id of shown.keys()) if (!items.some((item) => item.id === id)) remove(id);
    items.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt)).forEach(place);
    tally();
  }

  async function refresh() {
    fill(trouble, await look().then(() => null, problem));
    return true;
  }

  await look();
  everything.addEventListener("change", refresh);
  poll(POLL_MS, signal, refresh);
  return [heading("Inbox", lead, check("Show put off", everything)), trouble, list, clear];
}
