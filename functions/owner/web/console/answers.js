// The answers that an inbox item takes.

/** @import { Contact, CounterPreview, Fields, Item, Page } from "../wire.js" */
import { fill, h } from "../ui/dom.js";
import { button, field, form, submit, textarea } from "../ui/forms.js";
import { explain } from "../ui/states.js";
import { prose } from "../ui/text.js";
import { forget, keep, keeping, typed } from "../ui/typed.js";
import { owner, page, path } from "./api.js";
import { contactsRoute } from "./contacts.js";
import { draftKey, give as giveAll } from "./outbox.js";
import { isSure } from "./page.js";
import { counterSummary, termBoxes } from "./terms.js";

/** @typedef {(answer: Fields, done: string) => void} Give */

/** Changes when the caller writes again, which may add to the item's words and keep its id. @param {Item} item */
export const versionOf = ({ id, request }) => `${id} ${request?.words.length}`;

/** Whether the item is about a write or a relay that may or may not have run. @param {Item} item */
export const isOutcomeUnknown = ({ kind, draft }) => kind === "review" && !draft;

/** @param {Item} item */
export const hasLapsed = ({ write }) => (write ? Date.parse(write.expiresAt) <= Date.now() : false);

/** @param {Give} give */
const replyForm = (give) =>
  form(
    ({ text }) => give({ action: "respond", text }, "Reply sent"),
    field("Your reply", textarea("text", { required: true })),
    h("div", "actions", submit("Send reply")),
  );

/** @param {Item} item @param {Fields} offered @param {Give} give */
function counterForm({ id, contactName }, offered, give) {
  const boxes = termBoxes(offered);
  const send = async () => {
    const terms = boxes.changes();
    if (Object.keys(terms).length === 0) throw new Error("Change at least one term, or accept the offer as it is.");
    /** @type {CounterPreview} */
    const deal = await owner("POST", path`inbox/${id}/counter-preview`, { terms });
    const summary = [counterSummary(offered, deal.terms), h("p", {}, "If they accept, these terms are signed.")];
    if (await isSure(`Send this counter to ${contactName}?`, summary, "Send", "primary"))
      give({ action: "counter", terms }, "Counter sent");
  };
  return form(send, boxes.element, h("div", "actions", submit("Send counter")));
}

/**
 * A button that opens a form in `panel`. The form stays open, with its text, when the item is replaced or the page reloaded.
 * @param {Item} item @param {HTMLElement} panel @param {string} text @param {string} action @param {() => HTMLElement} makeForm
 */
function opening(item, panel, text, action, makeForm) {
  const key = draftKey(item);
  /** @param {boolean} isOpen */
  function show(isOpen) {
    opener.ariaExpanded = String(isOpen);
    const isNewer = isOpen && typed(key)?.version !== versionOf(item);
    const note =
      isNewer && h("p", "note info", "This item has changed since you began. Read it again before you send.");
    fill(panel, note, isOpen && keeping(key, makeForm()));
  }
  function flip() {
    const opens = opener.ariaExpanded !== "true";
    const { version: _begunOn, ...kept } = typed(key) ?? {};
    if (opens) keep(key, { ...kept, version: versionOf(item) });
    else if (!Object.values(kept).some(Boolean)) forget(key);
    show(opens);
    /** @type {HTMLElement} */ (panel.querySelector("input, select, textarea") ?? opener).focus();
  }
  const opener = button(text, flip, { "data-action": action });
  panel.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && flip());
  show(typed(key) !== null);
  return opener;
}

/** Names that differ only in case, accents or punctuation pass for each other. */
const { compare: compareNames } = new Intl.Collator("en", { sensitivity: "base", ignorePunctuation: true });

/** What to know before trusting a stranger. @param {Item} item */
async function aboutTrusting({ agent, contact, contactName, isSelfNamed }) {
  const [firstWord = ""] = contactName.match(/[\p{L}\p{N}]+/u) ?? [];
  /** @type {Page<Contact>} */
  const { items } = await page(contactsRoute(agent, firstWord), null);
  const namesake = items.find(({ id, name }) => id !== contact && compareNames(name, contactName) === 0);
  return [
    namesake && h("p", "note wait", `You already have a contact called ${namesake.name}. This is another one.`),
    isSelfNamed && h("p", {}, "It chose its own name, so it may not be who it says."),
    h("p", {}, "It gets all that the agent allows trusted contacts. Approve would only make it a known contact."),
  ];
}

/** @param {Item} item */
export function answers(item) {
  const { kind, proposal, draft, write, choices = [], contactName, warning } = item;
  const panel = h("div", "panel stack tight");
  /** @type {Give} */
  const give = (answer, done) => giveAll([item], answer, done);

  /** @param {string} text @param {Fields} answer @param {string} done */
  const direct = (text, answer, done) => button(text, () => give(answer, done), { "data-action": `${answer.action}` });

  async function block() {
    const consequence = "All that they have waiting is turned down, and they can send nothing more.";
    if (await isSure(`Block ${contactName}?`, consequence, "Block")) give({ action: "block" }, "Blocked");
  }

  async function trust() {
    if (await isSure(`Trust ${contactName}?`, await aboutTrusting(item), "Trust"))
      give({ action: "approve", tier: "trusted" }, "Approved as trusted");
  }

  /** @param {string} warning */
  async function confirmDespite(warning) {
    if (await isSure("Run this write anyway?", h("p", {}, prose(explain(warning))), "Confirm anyway"))
      give({ action: "confirm", despiteWarning: true }, "Confirmed");
  }

  const confirm = warning
    ? button("Confirm", () => confirmDespite(warning))
    : direct("Confirm", { action: "confirm" }, "Confirmed");
  const reply = () => opening(item, panel, "Reply", "respond", () => replyForm(give));
  const decline = direct("Decline", { action: "decline" }, "Declined");

  function main() {
    if (isOutcomeUnknown(item)) return [button("I have checked", () => give({ action: "dismiss" }, "Checked"))];
    if (kind === "approval") {
      const approve = direct("Approve", { action: "approve" }, "Approved");
      return [approve, button("Trust", trust), proposal ? decline : reply()];
    }
    if (proposal) {
      const accept = item.isDateClosed ? [] : [direct("Accept", { action: "accept" }, "Accepted")];
      const counter = () => opening(item, panel, "Counter", "counter", () => counterForm(item, proposal.terms, give));
      return [...accept, ...(proposal.turnsLeft > 0 ? [counter()] : []), decline];
    }
    if (choices.length > 0) return choices.map((text) => button(text, () => give({ action: "respond", text }, "Sent")));
    if (write && !hasLapsed(item)) return [confirm, reply()];
    return draft ? [direct("Approve draft", { action: "approve" }, "Draft approved"), reply()] : [reply()];
  }

  const offered = main();
  const advised = offered.find((one) => one.dataset.action === item.recommendation.action) ?? offered[0];
  if (choices.length === 0 && !warning) advised.classList.add("primary");
  const toRefuse = kind === "confirmation" && h("p", "hint", "To say no, dismiss it. The caller is told.");
  const lesser = [
    direct("Tomorrow", { action: "defer" }, "Put off for a day"),
    !isOutcomeUnknown(item) && [direct("Dismiss", { action: "dismiss" }, "Dismissed"), button("Block", block)],
  ];
  return h(
    "div",
    "stack tight",
    h("div", "actions even", offered),
    panel,
    h("div", "actions lesser", lesser),
    toRefuse,
  );
}
