/** @import { Context } from "../console/page.js" */
/** @import { Attempt, SentAnswer, SentProposal } from "../wire.js" */
import { call, path } from "../console/api.js";
import { liveHeading } from "../console/own.js";
import { back, card } from "../console/page.js";
import { dropTyped, questionCard } from "../console/question.js";
import { isOpen, PROPOSALS, stateBadge, termLine, titleOf } from "../console/sent.js";
import { termList } from "../console/terms.js";
import { hasStatus } from "../http.js";
import { fill, focus, h } from "../ui/dom.js";
import { live, redrawing } from "../ui/live.js";
import { receiptCard } from "../ui/receipt.js";
import { explain } from "../ui/states.js";
import { capital, moment, prose } from "../ui/text.js";
import { asText, isFields } from "../ui/values.js";

const POLL_MS = 2000;
const CHECKED = "The peer signed it. Postern has checked it against the peer's keys and these terms.";

/** An outcome such as `declined: not_a_fit`, as a sentence. @param {string} outcome */
const ending = (outcome) => `${capital(outcome).replaceAll("_", " ")}.`;

/** @param {Attempt} attempt */
const tried = ({ peer, terms, outcome }) =>
  h(
    "li",
    outcome ? "decided" : "",
    h("h3", {}, peer),
    h("p", "said", outcome ? ending(outcome) : "Has the proposal now."),
    h("p", "hint clamped", termLine(terms)),
  );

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
      receipt && receiptCard(id, receipt, CHECKED),
    ),
    card("Peers", h("ol", "timeline", attempts.map(tried)), rest, h("p", "hint", `Last changed ${moment(updatedAt)}.`)),
  ];
}

/** @param {SentProposal} proposal */
function leadOf({ represents, createdAt }) {
  const party = isFields(represents) ? Object.values(represents).map(asText).join(", ") : "";
  return `${party && `For ${party} · `}Sent ${moment(createdAt)}`;
}

/** @param {Context} context */
export async function render({ id, signal }) {
  const route = PROPOSALS + path`/${id}`;
  /** @returns {Promise<SentProposal>} */
  const load = async () => (await call("GET", route)).proposal;
  const top = liveHeading();
  const [warning, asking, details] = [h("div", "panel"), h("div", "panel"), h("div", "halves")];

  /** @param {string} text */
  const warn = (text) => fill(warning, h("p", { class: "note wait", role: "alert" }, prose(text)));

  const showRecord = redrawing(details, record);
  const showQuestion = redrawing(asking, (/** @type {SentProposal} */ proposal) => {
    const isAnswering = asking.querySelector("[aria-busy]") !== null;
    if (asking.hasAttribute("data-asks") && !isAnswering) warn("The proposal has moved on. This is how it stands now.");
    asking.toggleAttribute("data-asks", proposal.question !== null);
    // Each answer carries the step that its own card was drawn at, even if a dialog has held it up since.
    return isOpen(proposal) && questionCard(proposal, (answer) => send(answer, proposal.step));
  });

  /** @param {SentProposal} proposal */
  function show(proposal) {
    top.show(titleOf(proposal), leadOf(proposal), stateBadge(proposal.status));
    showQuestion({ ...proposal, updatedAt: "" });
    showRecord(proposal);
  }

  /** @param {SentAnswer} answer @param {number} step */
  async function send(answer, step) {
    const answered = asking.firstElementChild;
    fill(warning);
    try {
      const { proposal } = await call("POST", `${route}?step=${step}`, answer);
      if (answer.action !== "check") dropTyped(id, asking);
      set(proposal);
      fill(warning);
    } catch (error) {
      const now = hasStatus(error, 409) && (await load());
      if (now && now.step !== step) {
        set(now);
        warn("The proposal had moved on, so that changed nothing. This is how it stands now.");
      } else if (answered?.isConnected) throw error;
      // The card that would have shown the failure has been replaced meanwhile.
      else warn(explain(error));
    }
    focus(top.element.querySelector("[role=status]"));
  }

  const { trouble, set } = await live({ load, show, everyMs: POLL_MS, signal, isFinal: (now) => !isOpen(now) });
  return [back("#/proposals", "Proposals"), top.element, trouble, warning, asking, details];
}
