/** @import { Context } from "../console/page.js" */
/** @import { Debate, Statement, Turn } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { call, path, retryKeys, signedIn } from "../console/api.js";
import { inset } from "../console/item.js";
import { back, card, heading, toast } from "../console/page.js";
import { recent } from "../console/recent.js";
import { hasStatus } from "../http.js";
import { fill, focus, h } from "../ui/dom.js";
import { field, form, submit, textarea } from "../ui/forms.js";
import { badge, empty } from "../ui/states.js";
import { label, moment, quote } from "../ui/text.js";
import { facts } from "../ui/values.js";

/** A turn needs a remark. This one stands for having nothing to add, and is not shown. */
const GO_ON = "Go on.";
/** @type {Record<string, Tone>} */
const STANCES = { for: "good", against: "bad", unsure: "wait" };

/** @param {Turn} turn */
const spoken = ({ turn, remark, speaker, reply }) =>
  h(
    "li",
    "stack tight",
    remark.content !== GO_ON && [h("p", "eyebrow", "You said"), quote(remark.content)],
    h("h3", {}, label(speaker), h("span", "hint", ` · turn ${turn}`)),
    h("p", "said", reply),
  );

/** @param {Statement} said */
const side = ({ speaker, stance }) => badge(`${label(speaker)}: ${stance ?? "unclear"}`, STANCES[stance ?? ""]);

/** @param {Debate["summary"]} summary */
function summed({ verdict, agreed, dissent }) {
  if (!verdict) return false;
  /** @param {Statement[]} all */
  const sides = (all) => (all.length > 0 ? h("span", "row", all.map(side)) : "Nobody");
  const stood = facts([
    ["Verdict", side(verdict)],
    ["Agreed", sides(agreed)],
    ["Dissent", sides(dissent)],
  ]);
  return card(
    "Where it stands",
    stood,
    dissent.map((one) => inset(`${label(one.speaker)} dissents`, h("p", "said", one.statement))),
  );
}

/** @param {NonNullable<Debate["decision"]>} recorded */
const decided = ({ decision, reason, afterTurn, timestamp }) =>
  inset(
    `Recorded after turn ${afterTurn}, ${moment(timestamp)}`,
    h("p", "said", h("b", {}, decision)),
    reason && h("p", "said", reason),
  );

/** @param {Context} context */
export async function render({ me, id }) {
  const route = path`/api/a2a/debates/${id}`;
  const [lead, transcript, summary, decision] = [h("span"), h("div"), h("div", "panel"), h("div", "panel")];
  const next = submit("");
  const keys = retryKeys();

  const turning = form(
    async ({ content }, element) => {
      const remark = { sessionId: id, sender: me.email ?? me.subject, content: content.trim() || GO_ON };
      try {
        await signedIn("POST", "/api/a2a/messages", remark, keys.headerFor(remark));
      } catch (error) {
        // A conflict means that the debate has moved on. After any other failure, the button retries this same turn.
        if (hasStatus(error, 409)) await load();
        throw error;
      }
      await load();
      keys.answered();
      element.reset();
      focus(transcript.querySelector("li:last-child"));
    },
    field(
      "Interject (optional)",
      textarea("content", { rows: 2, maxlength: 8000 }),
      "The next speaker hears this first.",
    ),
    h("div", "actions", next),
  );
  const deciding = form(
    async ({ decision: text, reason }, element) => {
      await call("POST", `${route}/decision`, { decision: text, reason: reason || undefined });
      element.reset();
      await load();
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

  async function load() {
    /** @type {Debate} */
    const debate = await call("GET", route);
    const none = empty("Nobody has spoken", "The debate pauses after each turn, so that you can read and interject.");
    lead.textContent = `${debate.turn} of ${debate.turns} turns taken`;
    fill(transcript, debate.turn > 0 ? h("ol", "timeline", debate.transcript.map(spoken)) : none);
    fill(summary, summed(debate.summary));
    fill(decision, debate.decision && decided(debate.decision));
    next.textContent = `Hear the ${debate.next}`;
    turning.hidden = debate.next === null;
    return debate;
  }

  const { topic } = await load();
  recent(me, "debate").add(id, topic);
  const aside = h("div", "stack wide", summary, card("Your decision", decision, deciding));
  return [
    back("#/debate", "New debate"),
    heading(topic, lead),
    h("div", "halves", card("Transcript", transcript, turning), aside),
  ];
}
