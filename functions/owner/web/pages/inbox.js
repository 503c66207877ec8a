/** @import { Context } from "../console/page.js" */
/** @import { Item } from "../wire.js" */
import { owner, pages, path } from "../console/api.js";
import { itemCard } from "../console/item.js";
import { agentName, heading } from "../console/page.js";
import { focus, h } from "../ui/dom.js";
import { button, check, toggle } from "../ui/forms.js";
import { live } from "../ui/live.js";
import { empty } from "../ui/states.js";
import { count } from "../ui/text.js";

const POLL_MS = 10_000;
const PAGE_SIZE = 25;

/** @param {string} id @returns {Promise<Item>} */
const whole = (id) => owner("GET", path`inbox/${id}`);

/** Whether the person is reading this card or typing in it. @param {HTMLElement} card */
const isInUse = (card) => card.matches(':focus-within, :has([aria-expanded="true"])');

/** @param {Context} context */
export async function render({ agents, signal }) {
  /** @type {Map<string, {card: HTMLElement, agent: string, drawn: string}>} */
  const shown = new Map();
  /** @type {Set<string>} The cut items that the person has asked to read. Each look loads them whole again. */
  const opened = new Set();
  /** @type {string[]} The agents whose inboxes go on past the pages that were read. */
  let unfinished = [];
  let pagesWanted = 1;
  const list = h("div", "stack wide");
  const lead = h("span", { role: "status" });
  const clear = empty("All clear", "Strangers, offers that need your call and writes to confirm will appear here.");
  const everything = toggle("all", false);
  const more = button("Show more", showMore);

  function tally() {
    const hasMore = unfinished.length > 0;
    const items = count(shown.size, "item");
    clear.hidden = hasMore || shown.size > 0;
    more.hidden = !hasMore;
    lead.textContent = clear.hidden ? `${hasMore ? "At least " : ""}${items} for you` : "Nothing waits for you";
  }

  /** @param {string} id */
  function remove(id) {
    const card = shown.get(id)?.card;
    const next = card?.nextElementSibling ?? card?.previousElementSibling ?? clear;
    const hadFocus = card?.contains(document.activeElement);
    card?.remove();
    shown.delete(id);
    opened.delete(id);
    tally();
    // The card, and not its button: a held key must not answer the next item.
    if (hadFocus) focus(next);
  }

  /** A card stays as it is unless its item has changed, and new ones go last, so nothing moves under a finger. @param {Item} item */
  function place(item) {
    const [old, drawn] = [shown.get(item.id), JSON.stringify(item)];
    if (old?.drawn === drawn) return;
    const onAnswered = () => {
      remove(item.id);
      refresh();
    };
    const card = itemCard(item, agentName(agents, item.agent), onAnswered, () => showWhole(item.id));
    if (old) old.card.replaceWith(card);
    else list.append(card);
    shown.set(item.id, { card, agent: item.agent, drawn });
  }

  /** @param {string} id */
  async function showWhole(id) {
    const item = await whole(id);
    opened.add(id);
    place(item);
    focus(shown.get(id)?.card);
  }

  async function showMore() {
    const last = list.lastElementChild;
    pagesWanted += 1;
    await refresh();
    focus(last?.nextElementSibling ?? last);
  }

  async function look() {
    const query = `?view=summary&limit=${PAGE_SIZE}${everything.checked ? "&all=true" : ""}`;
    const found = await Promise.all(agents.map(({ id }) => pages(path`agents/${id}/inbox` + query, pagesWanted)));
    /** @type {Item[]} */
    const summaries = found.flatMap(({ items }) => items);
    const items = await Promise.all(summaries.map((item) => (opened.has(item.id) ? whole(item.id) : item)));
    return { found, items };
  }

  /** @param {Awaited<ReturnType<typeof look>>} loaded */
  function show({ found, items }) {
    unfinished = agents.filter((_, at) => found[at].next !== null).map(({ id }) => id);
    for (const [id, { card, agent }] of shown) {
      // A new item can push a card on to a page that was not read, and that must not take away a half-typed reply.
      const mayStillWait = unfinished.includes(agent) && isInUse(card);
      if (!mayStillWait && !items.some((item) => item.id === id)) remove(id);
    }
    items.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt)).forEach(place);
    tally();
  }

  const { trouble, refresh } = await live({ load: look, show, everyMs: POLL_MS, signal });
  everything.addEventListener("change", refresh);
  return [heading("Inbox", lead, check("Show put off", everything)), trouble, list, h("div", "panel", more), clear];
}
