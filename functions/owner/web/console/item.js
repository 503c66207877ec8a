// One inbox item: all that the owner needs to answer it.

/** @import { Child } from "../ui/dom.js" */
/** @import { Content, Evidence, Item, Recommendation, Write } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { parse } from "../http.js";
import { h, newId } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { badge, explain } from "../ui/states.js";
import { label, prose, quote, when } from "../ui/text.js";
import { data, inWords, isFields } from "../ui/values.js";
import { answers, hasLapsed } from "./answers.js";
import { path } from "./api.js";
import { contactLink, selfNamed } from "./page.js";
import { termList } from "./terms.js";

/** @type {Record<Item["kind"], [string, Tone]>} */
export const KINDS = {
  approval: ["Stranger", "info"],
  message: ["Message", "plain"],
  escalation: ["Your call", "wait"],
  confirmation: ["Write", "wait"],
  review: ["Check", "bad"],
};

/** @param {Child} title @param {Child[]} children */
export const inset = (title, ...children) => h("div", "inset stack tight", h("p", "eyebrow", title), children);

/** @param {Recommendation} recommendation */
export const advice = ({ action, why, rule }) =>
  h(
    "p",
    "advice",
    action !== "review" && h("b", {}, `Advice: ${action === "respond" ? "reply" : action}. `),
    prose(why),
    typeof rule === "number" && [" ", h("span", "unbroken", `(Rule ${rule})`)],
  );

/** @param {Content} content */
export const draft = ({ text, result }) => inset("Draft", h("p", "said", prose(text)), data(result));

/** @param {NonNullable<Item["proposal"]>} proposal */
function proposed({ kind, represents, terms, messages }) {
  const party = typeof represents === "object" ? Object.values(represents ?? {}) : [represents];
  const title = [label(kind), party.length > 0 && ` for ${party.map(inWords).join(", ")}`];
  // Words state no terms until the caller has agreed to their read-back.
  const stated = termList(terms) || h("p", "hint", "No terms are proposed yet.");
  return [messages.map((words) => quote(words)), inset(title, stated)];
}

/** Says why an answer that a proposal usually takes is not offered. @param {Item} item */
function obstacles({ kind, agent, proposal, isDateClosed }) {
  const calendar = h("a", { href: path`#/calendar?agent=${agent}` }, "calendar");
  return [
    isDateClosed &&
      h("p", "note wait", "This date is taken or closed in your ", calendar, ", so it cannot be accepted."),
    kind !== "approval" &&
      proposal?.turnsLeft === 0 &&
      h("p", "hint", "They have no turn left, so you cannot counter."),
  ];
}

/** @param {Item} item */
function advised({ recommendation, choices, proposal, isDateClosed }) {
  if (choices?.length) return h("p", "said", h("b", {}, recommendation.why));
  const { action } = recommendation;
  // The advice was given when the item came, and may no longer be possible.
  const isBarred = (action === "accept" && isDateClosed) || (action === "counter" && proposal?.turnsLeft === 0);
  return advice(isBarred ? { ...recommendation, action: "review" } : recommendation);
}

/** A call that follows up on a waiting request is added to its words as a line of JSON. @param {string} line */
function callIn(line) {
  try {
    const { skill, arguments: given, ...others } = parse(line);
    if (!isFields(given) || Object.keys(others).length > 0) return null;
    return inset(["They also sent", skill ? [" ", h("code", {}, inWords(skill))] : ""], data(given));
  } catch {
    return null;
  }
}

/** @param {string} words @param {Evidence[]} evidence */
function spoken(words, evidence) {
  const pieces = words.split(/^(\{"(?:skill|arguments)":.*\})$/m);
  if (pieces.length === 1) return words && quote(words, evidence);
  // The evidence is in the words that came first.
  return pieces.map(
    (piece, at) => piece.trim() && (callIn(piece) ?? quote(at ? piece.trim() : piece.trimEnd(), at ? [] : evidence)),
  );
}

/** @param {Item} item @param {NonNullable<Item["request"]>} request */
function requested(item, { words, evidence, skill, why, arguments: given }) {
  const isRepeated = why === item.recommendation.why;
  return [
    spoken(words, evidence),
    skill && !item.draft && inset(["Understood as ", h("code", {}, skill)], data(given)),
    why && !isRepeated && h("p", "hint", prose(why)),
  ];
}

/** @param {Item} item @param {Write} write */
function written(item, { skill, arguments: given, expiresAt }) {
  if (item.kind === "review") return inset(["Sent to ", h("code", {}, skill)], data(given));
  const expiry = h("p", "hint", hasLapsed(item) ? "Lapsed " : "Lapses ", when(expiresAt));
  return inset(["Confirming runs ", h("code", {}, skill)], data(given), expiry);
}

/** Stands in for the answers of a cut item, so that nobody answers what they have not seen. @param {() => unknown} showWhole */
const cutNotice = (showWhole) => [
  h("p", "note wait", "This item is long, and only its start is shown. Read all of it before you answer."),
  h("div", "actions even", button("Read all", showWhole, "primary")),
];

/**
 * @param {Item} item @param {string} agent Its name.
 * @param {{box?: HTMLInputElement, showWhole?: () => unknown}} [inList] The box that selects it, and what loads a cut item.
 */
export function itemCard(item, agent, { box, showWhole = () => {} } = {}) {
  const id = newId();
  const session = h("a", { href: path`#/sessions/${item.sessionId}`, class: "unbroken" }, when(item.createdAt));
  const isDeferred = item.deferredUntil !== null && Date.parse(item.deferredUntil) > Date.now();
  return h(
    "article",
    { class: "card stack item", "aria-labelledby": id, tabindex: -1, "data-place": "card" },
    h(
      "header",
      "spread",
      box && h("label", "selector", box, h("span", "unseen", `Select ${item.contactName}`)),
      h("div", "who", h("h2", { id }, contactLink(item)), h("p", "hint", `To ${agent} · `, session), selfNamed(item)),
      badge(...KINDS[item.kind]),
    ),
    item.warning && h("p", "note bad", h("b", {}, "Warning: "), prose(explain(item.warning))),
    item.proposal && proposed(item.proposal),
    item.request && requested(item, item.request),
    item.draft && draft(item.draft),
    item.write && written(item, item.write),
    obstacles(item),
    advised(item),
    isDeferred && h("p", "hint", "Put off. It comes back ", when(item.deferredUntil ?? ""), "."),
    item.isCut ? cutNotice(showWhole) : answers(item),
  );
}
