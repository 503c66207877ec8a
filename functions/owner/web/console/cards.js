// The inbox's cards. Each session has one, which keeps its place when its item changes.

/** @import { Item } from "../wire.js" */
import { focus, h } from "../ui/dom.js";
import { input } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { hasLapsed, versionOf } from "./answers.js";
import { itemCard } from "./item.js";
import { isAnswered } from "./outbox.js";

/** @typedef {Item & {agentName: string}} Listed */
/** @typedef {{item: Listed, rank: number, box: HTMLInputElement, slot: HTMLElement, draw: () => void}} Card */

/** When an item came, or came back. @param {Item} item */
export const waitsSince = ({ deferredUntil, createdAt }) => Date.parse(deferredUntil ?? createdAt);

/** @param {Card} card */
export const articleOf = ({ slot }) => /** @type {HTMLElement} */ (slot.firstElementChild);

/**
 * @param {(item: Item) => unknown} showWhole
 * @param {() => void} onEmptied Called when the card that had the keyboard has gone, and none is left.
 */
export function cardList(showWhole, onEmptied) {
  /** @type {Card[]} */
  let cards = [];
  const element = h("div", "stack wide");
  const shown = () => cards.filter(({ slot }) => !slot.hidden);
  const current = () => shown().find(({ slot }) => slot.contains(document.activeElement));
  /** @param {string} session */
  const cardOf = (session) => cards.find(({ item }) => item.sessionId === session);

  /** @param {Listed} item */
  function add(item) {
    const [slot, box] = [h("div"), input("selected", { type: "checkbox" })];
    const redraw = redrawing(slot, (/** @type {[Listed, boolean]} */ [item]) =>
      itemCard(item, item.agentName, { box, showWhole: () => showWhole(item) }),
    );
    /** @type {Card} */
    const card = { item, rank: waitsSince(item), box, slot, draw: () => redraw([card.item, hasLapsed(card.item)]) };
    const later = cards.findIndex(({ rank }) => rank > card.rank);
    element.insertBefore(slot, cards[later]?.slot ?? null);
    cards.splice(later < 0 ? cards.length : later, 0, card);
    return card;
  }

  /** Removes the cards that fail `stays`, and hides those with an answer on its way. @param {(item: Item) => boolean} stays */
  function sift(stays = () => true) {
    const [before, held] = [cards, current()];
    cards = before.filter(({ item }) => stays(item));
    for (const card of before) {
      card.slot.hidden = !cards.includes(card) || isAnswered(card.item);
      if (!cards.includes(card)) card.slot.remove();
    }
    if (!held?.slot.hidden) return;
    const next = before.slice(before.indexOf(held)).find(({ slot }) => !slot.hidden) ?? shown().at(-1);
    // The card, and not its button: a held key must not answer the next item.
    if (next) focus(articleOf(next));
    else queueMicrotask(onEmptied);
  }

  /** @param {Listed[]} items */
  function show(items) {
    for (const item of items) {
      const card = cardOf(item.sessionId) ?? add(item);
      // What was selected is not what the caller has sent since.
      if (versionOf(card.item) !== versionOf(item)) card.box.checked = false;
      card.item = item;
      card.draw();
    }
    const sessions = new Set(items.map(({ sessionId }) => sessionId));
    sift(({ sessionId }) => sessions.has(sessionId));
  }

  return {
    element,
    shown,
    current,
    show,
    sift,
    /** The items whose forms are open. */
    inUse: () => shown().flatMap(({ slot, item }) => (slot.querySelector('[aria-expanded="true"]') ? [item] : [])),
    /** @param {string} session */
    focusOn(session) {
      const card = cardOf(session);
      if (card) focus(articleOf(card));
    },
  };
}
