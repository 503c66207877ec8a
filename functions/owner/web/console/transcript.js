// What has been said in a debate, and where that leaves it.

/** @import { Debate, Statement, Turn } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { h } from "../ui/dom.js";
import { badge, empty } from "../ui/states.js";
import { capital, moment, quote } from "../ui/text.js";
import { facts } from "../ui/values.js";
import { inset } from "./item.js";
import { card } from "./page.js";

/** A turn needs a remark. This one stands for having nothing to add, and is not shown. */
export const GO_ON = "Go on.";
/** @type {Record<string, Tone>} */
const STANCES = { for: "good", against: "bad", unsure: "wait" };

/** @param {Turn} turn */
const spoken = ({ turn, remark, speaker, reply }) =>
  h(
    "li",
    "stack tight",
    remark.content !== GO_ON && [h("p", "eyebrow", "You said"), quote(remark.content)],
    h("h3", {}, capital(speaker), h("span", "hint", ` · turn ${turn}`)),
    h("p", "said", reply),
  );

/** @param {Turn[]} turns */
export const transcriptOf = (turns) =>
  turns.length > 0
    ? h("ol", "timeline", turns.map(spoken))
    : empty("Nobody has spoken", "The debate pauses after each turn, so that you can read and interject.");

/** @param {Debate["participants"]} participants */
export const seated = (participants) =>
  card(
    "Who speaks",
    facts(
      participants.map(({ name, role, peer }) => [capital(name.startsWith(role) ? role : name), peer ?? "The model"]),
    ),
  );

/** @param {Statement} said */
const side = ({ speaker, stance }) => badge(`${capital(speaker)}: ${stance ?? "unclear"}`, STANCES[stance ?? ""]);

/** @param {Debate["summary"]} summary */
export function summed({ verdict, agreed, dissent }) {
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
    dissent.map((one) => inset(`${capital(one.speaker)} dissents`, h("p", "said", one.statement))),
  );
}

/** @param {Debate["decision"]} recorded */
export const decided = (recorded) =>
  recorded &&
  inset(
    `Recorded after turn ${recorded.afterTurn}, ${moment(recorded.timestamp)}`,
    h("p", "said", h("b", {}, recorded.decision)),
    recorded.reason && h("p", "said", recorded.reason),
  );
