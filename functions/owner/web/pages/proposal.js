/** @import { Context } from "../console/page.js" */
/** @import { Attempt, SentAnswer, SentProposal } from "../wire.js" */
import { call, path } from "../console/api.js";
import { back, card, heading } from "../console/page.js";
import { questionCard } from "../console/question.js";
import { isOpen, PROPOSALS, stateBadge, termLine, termList, titleOf } from "../console/sent.js";
import { hasStatus, poll } from "../http.js";
import { fill, focus, h } from "../ui/dom.js";
import { redrawing } from "../ui/live.js";
import { moment, when } from "../ui/text.js";
import { asText, folded, isFields } from "../ui/values.js";

const POLL_MS = 2000;

/** An outcome such as `declined: not_a_fit`, as a sentence. @param {string} outcome */
const ending = (outcome) => `${outcome.charAt(0).toUpperCase()}${outcome.slice(1).replaceAll("_", " ")}.`;

/** @param {Attempt} attempt */
const tried = ({ peer, terms, outcome }) =>
  h(
    "li",
    outcome ? "decided" : "",
    h("h3", {}, peer),
    h("p", "said", outcome ? ending(outcome) : "Has the proposal now."),
    h("p", "hint clamped", termLine(terms)),
  );

/** @param {string} id @param {string} receipt */
function receiptCard(id, receipt) {
  const href = `data:application/jose,${encodeURIComponent(receipt)}`;
  return card(
    "Receipt",
    h("p", "quiet", "The peer signed it. Postern has checked it against the peer's keys and these terms."),
    h("div", "actions", h("a", { class: "button", href, download: `receipt-${id}.jws` }, "Save the receipt")),
    folded("Show it", h("pre", { tabindex: 0 }, receipt)),
  );
}

/** @param {SentProposal} proposal */
function record({ id, status, terms, receipt, attempts, untried, updatedAt }) {
  const unproven =
    status === "accepted" && !receipt && h("p", "note wait", "You recorded this deal yourself. It has no receipt.");
  const rest = untried.length > 0 && h("p", "hint", `Not tried: ${untried.join(", ")}.`);
  return [
    h(
      "div",
      "stack wide",
      card(receipt ? "Agreed terms" : "Your last offer", termList(terms) || "It has no terms.", unproven),
      receipt && receiptCard(id, receipt),
    ),
    card("Peers", h("ol", "timeline", attempts.map(tried)), rest, h("p", "hint", `Last changed ${moment(updatedAt)}.`)),
  ];
}

/**
 * Keeps what is typed in `element` when it is drawn anew, even across a state that has no boxes.
 * @param {HTMLElement} element
 */
function typingIn(element) {
  /** @type {Map<string, string>} */
  const typed = new Map();
  const boxes = () => /** @type {HTMLInputElement[]} */ ([...element.querySelectorAll("input, textarea")]);
  element.addEventListener("input", ({ target }) => {
    const { name, value } = /** @type {HTMLInputElement} */ (target);
    typed.set(name, value);
  });
  return {
    forget: () => typed.clear(),
    /** @param {() => void} redraw */
    keepAcross(redraw) {
      const active = boxes().find((box) => box === document.activeElement);
      const hadFocus = element.contains(document.activeElement);
      redraw();
      for (const box of boxes().filter(({ name }) => typed.has(name) || name === active?.name)) {
        box.value = typed.get(box.name) ?? box.value;
        box.closest("details")?.setAttribute("open", "");
        if (box.name !== active?.name) continue;
        box.focus();
        box.setSelectionRange(active.selectionStart, active.selectionEnd);
      }
      // The card, and not a button: a held key must not answer the next question.
      if (hadFocus && !element.contains(document.activeElement)) focus(element);
    },
  };
}

/** @param {Context} context */
export async function render({ id, signal }) {
  const route = PROPOSALS + path`/${id}`;
  /** @returns {Promise<SentProposal>} */
  const load = async () => (await call("GET", route)).proposal;
  let current = await load();
  const [state, warning, asking] = [h("div", { role: "status" }), h("div", "panel"), h("div", "panel")];
  const [typing, details] = [typingIn(asking), h("div", "halves")];
  const party = isFields(current.represents) ? Object.values(current.represents).map(asText).join(", ") : "";
  const top = heading("", [party && `For ${party} · `, "Sent ", when(current.createdAt)], state);
  const showState = redrawing(state, stateBadge);
  let isAnswering = false;

  /** @param {string} text */
  const warn = (text) => fill(warning, h("p", { class: "note wait", role: "alert" }, text));

  /** @param {SentProposal} proposal */
  function draw(proposal) {
    current = proposal;
    top.querySelector("h1")?.replaceChildren(titleOf(proposal));
    showState(proposal.status);
    // Each answer carries the step that its own card was drawn at, even if a dialog has held it up since.
    const give = (/** @type {SentAnswer} */ answer) => send(answer, proposal.step);
    typing.keepAcross(() => fill(asking, isOpen(proposal) && questionCard(proposal, give)));
    fill(details, record(proposal));
  }

  /** A slow look can come back after a later answer. @param {SentProposal} proposal */
  function show(proposal) {
    if (proposal.step > current.step) draw(proposal);
  }

  /** @param {SentAnswer} answer @param {number} step */
  async function send(answer, step) {
    fill(warning);
    isAnswering = true;
    try {
      const { proposal } = await call("POST", `${route}?step=${step}`, answer);
      if (answer.action !== "check") typing.forget();
      show(proposal);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      show(await load());
      if (current.step === step) throw error;
      warn("The proposal had moved on, so that changed nothing. This is how it stands now.");
    } finally {
      isAnswering = false;
    }
    focus(state);
  }

  async function look() {
    const [proposal, before] = [await load(), current];
    // The card stays while its answer is on the way, so that a failure has somewhere to be shown.
    if (isAnswering) return true;
    show(proposal);
    if (before.question && current !== before) warn("The proposal has moved on. This is how it stands now.");
    return isOpen(current);
  }

  draw(current);
  if (isOpen(current)) poll(POLL_MS, signal, look);
  return [back("#/proposals", "Proposals"), top, warning, asking, details];
}
