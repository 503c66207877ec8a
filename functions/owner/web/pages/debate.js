/** @import { Context } from "../console/page.js" */
/** @import { Debate } from "../wire.js" */
import { call, path, retryHeader, signedIn } from "../console/api.js";
import { liveHeading, shortened } from "../console/own.js";
import { back, card, toast } from "../console/page.js";
import { decided, GO_ON, seated, summed, transcriptOf } from "../console/transcript.js";
import { hasStatus } from "../http.js";
import { focus, h } from "../ui/dom.js";
import { field, form, submit, textarea } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { capital, count, quote } from "../ui/text.js";
import { keep, keeping, typed } from "../ui/typed.js";
import { folded } from "../ui/values.js";

const POLL_MS = 10_000;

/** Such as "the critic", or a name of its own. @param {Debate} debate */
function nextSpeaker({ next, participants }) {
  const isRole = participants.some(({ name, role }) => name === next && name.startsWith(role));
  return isRole ? `the ${next}` : (next ?? "");
}

/**
 * The form that calls the next turn. Its box is never replaced, so that a person can type while someone speaks.
 * @param {Context} context @param {() => Promise<void>} refresh @param {() => void} onHeard
 */
function turnForm({ id, me }, refresh, onHeard) {
  const typedKey = `debate.${id}.remark`;
  const box = textarea("content", { rows: 2, maxlength: 8000 });
  const [next, speaking] = [submit(""), h("p", { class: "speaking", role: "status" })];
  const unheard = h("p", "note wait", "The debate is over, so nobody has heard this remark.");

  /** Whatever was typed since stays for the next turn. @param {string} sent */
  function clear(sent) {
    /** @param {string} text */
    const rest = (text) => (text.startsWith(sent) ? text.slice(sent.length).trimStart() : text);
    keep(typedKey, { content: rest(typed(typedKey)?.content ?? "") });
    if (sent && box.value.startsWith(sent)) box.value = rest(box.value);
  }

  async function hear() {
    const [said, { speaker = "", turn }] = [box.value, next.dataset];
    const remark = { sessionId: id, sender: me.email ?? me.subject, content: said.trim() || GO_ON };
    speaking.textContent = `${capital(speaker)} is speaking…`;
    try {
      // After a failure, the button retries the same turn for as long as it names that turn.
      await signedIn("POST", "/api/a2a/messages", remark, retryHeader(`debate.${id}.turn`, { remark, turn }));
      clear(said);
      await refresh();
    } catch (error) {
      if (hasStatus(error, 409)) await refresh();
      throw error;
    } finally {
      speaking.textContent = "";
    }
    if (!document.activeElement?.matches("textarea")) onHeard();
  }

  const remarking = field("Interject (optional)", box, "The next speaker hears this first.");
  const element = keeping(typedKey, form(hear, remarking, unheard, h("div", "actions", next, speaking)));
  return {
    element,
    /** @param {Debate} debate */
    show(debate) {
      const [speaker, isOver] = [nextSpeaker(debate), debate.next === null];
      Object.assign(next.dataset, { speaker, turn: debate.turn });
      next.textContent = `Hear ${speaker}`;
      next.hidden = isOver;
      unheard.hidden = !isOver;
      element.hidden = isOver && box.value.trim() === "";
    },
  };
}

/** @param {string} id @param {() => Promise<void>} refresh */
function decisionForm(id, refresh) {
  const deciding = form(
    async ({ decision, reason }, element) => {
      await call("POST", path`/api/a2a/debates/${id}/decision`, { decision, reason: reason || undefined });
      element.reset();
      await refresh();
      toast("Your decision is recorded.");
    },
    field(
      "Decision",
      textarea("decision", { rows: 2, required: true, maxlength: 8000 }),
      "No participant sees it. A later one replaces it.",
    ),
    field("Reason (optional)", textarea("reason", { rows: 2, maxlength: 8000 })),
    h("div", "actions", h("button", { type: "submit" }, "Record the decision")),
  );
  return keeping(`debate.${id}.decision`, deciding);
}

/** @param {string} topic */
const wholeTopic = (topic) => shortened(topic).endsWith("…") && folded("The whole topic", quote(topic));

/** @param {Context} context */
export async function render(context) {
  const { id, signal } = context;
  const top = liveHeading();
  const [topic, transcript, seats, summary, decision] = Array.from({ length: 5 }, () => h("div", "panel"));
  const [showTopic, showTurns] = [redrawing(topic, wholeTopic), redrawing(transcript, transcriptOf)];
  const [showSeats, showSummary] = [redrawing(seats, seated), redrawing(summary, summed)];
  const showDecision = redrawing(decision, decided);
  const toLastTurn = () => focus(transcript.querySelector("li:last-child"));
  const turning = turnForm(context, () => refresh(), toLastTurn);

  /** @param {Debate} debate */
  function show(debate) {
    top.show(debate.topic, `${debate.turn} of ${count(debate.turns, "turn")} taken`);
    showTopic(debate.topic);
    showTurns(debate.transcript);
    showSeats(debate.participants);
    showSummary(debate.summary);
    showDecision(debate.decision);
    turning.show(debate);
  }

  const load = () => call("GET", path`/api/a2a/debates/${id}`);
  const { trouble, refresh } = await live({
    load,
    show,
    everyMs: POLL_MS,
    signal,
    isFinal: (debate) => debate.next === null,
  });
  const aside = h("div", "stack wide", summary, card("Your decision", decision, decisionForm(id, refresh)), seats);
  const halves = h("div", "halves", card("Transcript", transcript, turning.element), aside);
  return [back("#/debate", "Debates"), top.element, topic, trouble, halves];
}
