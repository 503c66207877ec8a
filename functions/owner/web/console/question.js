// What an open proposal asks of the person who sent it, and the answers that the server offers.

/** @import { Child } from "../ui/dom.js" */
/** @import { Fields, Question, SentAnswer, SentProposal } from "../wire.js" */
import { h } from "../ui/dom.js";
import { button, field, form, input, submit, textarea } from "../ui/forms.js";
import { prose, quote } from "../ui/text.js";
import { forget, keeping } from "../ui/typed.js";
import { inset } from "./item.js";
import { card, isSure } from "./page.js";
import { counterSummary, termBoxes } from "./terms.js";

/** @typedef {(answer: SentAnswer) => Promise<void>} Give */

const FORMS = /** @type {const} */ (["terms", "deal", "say"]);

/** @param {string} id @param {typeof FORMS[number]} action */
const typedKey = (id, action) => `proposal.${id}.${action}`;

/** Drops what was typed for a proposal's question, once that is answered. @param {string} id @param {Element} shown */
export function dropTyped(id, shown) {
  for (const action of FORMS) forget(typedKey(id, action));
  for (const one of shown.querySelectorAll("form")) one.reset();
}

/** @param {string | null | undefined} peer */
const noReceipt = (peer) => `Nothing is sent to ${peer}, there is no receipt, and no other peer is tried.`;

/** @param {SentProposal} proposal @param {Question} question */
function asked({ peer, terms }, question) {
  if (question.reason === "counter") return inset(`The counter from ${peer}`, counterSummary(terms, question.terms));
  if (question.reason === "unreadable") {
    return question.text ? inset(`${peer} says`, quote(question.text)) : h("p", "quiet", "Its answer has no text.");
  }
  return "why" in question && h("p", "note wait", prose(question.why));
}

/** @param {SentProposal} proposal @param {Fields} deal @param {Give} give */
function acceptForm({ peer, terms, priceTerm }, deal, give) {
  const help = "Needed only if this price is past your limit, or in another currency. No peer is told it.";
  return form(
    async ({ limit = "" }) => {
      const moved = limit.trim() && ` Your limit becomes ${limit.trim()}, for this peer only.`;
      const summary = [counterSummary(terms, deal), h("p", {}, "If the peer then agrees, the deal is made.", moved)];
      if (await isSure(`Accept the counter from ${peer}?`, summary, "Accept", "primary"))
        await give({ action: "accept", limit: limit.trim() || undefined });
    },
    priceTerm && field("New limit (optional)", input("limit", { inputmode: "decimal", "data-unkept": true }), help),
    h("div", "actions", submit("Accept the counter")),
  );
}

/** A box for each of `names`. Only those that differ from the last offer are sent. @param {SentProposal} proposal @param {string[]} names @param {"terms" | "deal"} action @param {Give} give */
function termsForm({ peer, terms: offered, question }, names, action, give) {
  const [caption, ask, consequence, verb] =
    action === "deal"
      ? ["Record these terms", `Record a deal with ${peer}?`, noReceipt(peer), "Record"]
      : ["Send these terms", `Send these terms to ${peer}?`, "They may be accepted at once.", "Send"];
  const areMissing = question?.reason === "missing_terms";
  const shown = Object.fromEntries(names.map((name) => [name, Object.hasOwn(offered, name) ? offered[name] : ""]));
  const boxes = termBoxes(shown, areMissing);
  const send = async () => {
    const terms = boxes.changes();
    if (Object.keys(terms).length === 0) throw new Error("Change at least one term.");
    const summary = [counterSummary(offered, { ...offered, ...terms }), h("p", {}, consequence)];
    if (await isSure(ask, summary, verb, "primary")) await give({ action, terms });
  };
  const sending = h("button", { type: "submit", class: areMissing && "primary" }, caption);
  return form(send, boxes.element, h("div", "actions", sending));
}

/** @param {Give} give */
const sayForm = (give) =>
  form(
    ({ text }) => give({ action: "say", text }),
    field(
      "Your reply",
      textarea("text", { required: true, maxlength: 4000 }),
      "It is sent as you write it, and is not checked against your limit.",
    ),
    h("div", "actions", submit("Send reply")),
  );

/** The answers that need nothing typed, by their actions. @param {SentProposal} proposal @param {Give} give */
function buttons({ peer, untried, answers }, give) {
  /** @param {string} text @param {"next" | "withdraw" | "deal" | "no_deal"} action @param {string} question @param {string} consequence @param {string} verb */
  const asking = (text, action, question, consequence, verb) =>
    button(text, async () => (await isSure(question, consequence, verb)) && give({ action }));
  const after = untried.length > 0 ? `The proposal then goes to ${untried[0]}.` : "No other peer is left to try.";
  // The server offers `no_deal` only when it cannot tell whether the peer has agreed, and then it sends no withdrawal.
  const leaving = answers.includes("no_deal")
    ? `${peer} is not told, and may hold that there is a deal. No other peer is tried.`
    : `No other peer is tried. If ${peer} has agreed already, that deal stands.`;
  const secondDeal = untried.length > 0 ? ` If ${peer} has agreed after all, you could have two deals.` : "";
  const next = untried.length > 0 ? "Try the next peer" : "End with no deal";
  return new Map([
    ["check", button("Check again", () => give({ action: "check" }))],
    ["deal", asking("We have a deal", "deal", `Record a deal with ${peer}?`, noReceipt(peer), "Record")],
    ["no_deal", asking("There is no deal", "no_deal", `Record no deal with ${peer}?`, after + secondDeal, "Record")],
    ["next", asking(next, "next", `Withdraw from ${peer}?`, after, "Withdraw")],
    ["withdraw", asking("Withdraw", "withdraw", "Withdraw the proposal?", leaving, "Withdraw")],
  ]);
}

/** @param {SentProposal} proposal @param {Give} give @returns {Child} */
export function questionCard(proposal, give) {
  const { question, answers, summary, peer, status, terms } = proposal;
  const counter = question?.reason === "counter" && question.terms;
  const names = question?.reason === "missing_terms" ? question.missing : Object.keys({ ...terms, ...(counter || {}) });
  const direct = buttons(proposal, give);
  const meanwhile = status === "waiting" ? `${peer} has yet to decide.` : `Postern is talking to ${peer}.`;

  /** @param {typeof FORMS[number]} action @param {string | false} [fold] What hides the form, unless it has been typed in. */
  function offered(action, fold) {
    if (!answers.includes(action)) return false;
    const typing = action === "say" ? sayForm(give) : termsForm(proposal, names, action, give);
    const whole = fold ? h("details", "other-answer", h("summary", {}, fold), typing) : typing;
    return keeping(typedKey(proposal.id, action), whole);
  }

  return card(
    question ? "Your call" : "Under way",
    h("p", {}, summary ?? `${meanwhile} It goes on if you leave this page.`),
    question && asked(proposal, question),
    counter && answers.includes("accept") && acceptForm(proposal, counter, give),
    offered("terms", counter && "Offer other terms"),
    offered("say"),
    offered("deal", "We agreed on other terms"),
    h(
      "div",
      "actions even",
      answers.map((action) => direct.get(action)),
    ),
  );
}
