/** @import { Context } from "../console/page.js" */
/** @import { Me, Schemas } from "../wire.js" */
import { call, path } from "../console/api.js";
import { ownPage } from "../console/own.js";
import { h } from "../ui/dom.js";
import { field, form, input, select, submit, textarea } from "../ui/forms.js";
import { badge, empty } from "../ui/states.js";
import { count, label } from "../ui/text.js";
import { keeping } from "../ui/typed.js";

const DEBATES = "/api/a2a/debates";
const ROLES = ["proposer", "critic", "judge"];
const [MODEL, NOBODY, PEER] = ["model", "nobody", "peer:"];
const NO_MODEL =
  "This deployment has no model, so choose who takes each seat. " +
  "A peer can argue only if it answers free text by itself. One that just runs tools or bids cannot.";

/** A single turn that was taken with no id has no page. @param {Schemas["ListedDebate"]} debate */
const row = ({ sessionId, topic, turn, turns, updatedAt }) =>
  sessionId !== null && {
    href: path`#/debate/${sessionId}`,
    title: topic,
    badge: turn < turns ? badge("Open", "info") : badge("Over"),
    about: `${turn} of ${count(turns, "turn")} taken`,
    at: updatedAt,
  };

/** @param {Record<string, string>} values */
function debateIn(values) {
  const participants = ROLES.filter((role) => values[role] !== NOBODY).map((role) => {
    const peer = values[role].slice(PEER.length);
    // One peer may take two roles, and names must differ.
    return values[role] === MODEL ? role : { role, peer, name: `${role} (${peer})`.slice(0, 100) };
  });
  return { topic: values.topic, turns: Number(values.turns), participants };
}

/** @param {Me} me @param {AbortSignal} signal */
function openingForm({ hasModel, peers }, signal) {
  // A card does not say whether its peer can argue, so no seat starts with one.
  const first = hasModel ? [MODEL, "The model"] : ["", "Choose…"];
  const voices = [first, ...peers.map((peer) => [PEER + peer, peer]), [NOBODY, "Nobody"]];
  const seats = ROLES.map((role) => field(label(role), Object.assign(select(role, voices), { required: true })));
  const opening = form(
    async (values, element) => {
      const { sessionId } = await call("POST", DEBATES, debateIn(values));
      element.reset();
      if (!signal.aborted) location.hash = path`#/debate/${sessionId}`;
    },
    field(
      "Topic",
      textarea("topic", { required: true, maxlength: 2000 }),
      "Put it as a claim that one can be for or against.",
    ),
    !hasModel && h("p", "note info", NO_MODEL),
    h(
      "div",
      "columns",
      seats,
      field("Turns", input("turns", { type: "number", min: 1, max: 20, value: 3, required: true })),
    ),
    h("div", "actions", submit("Open the debate")),
  );
  return keeping("debate", opening);
}

/** @param {Context} context */
export const render = ({ me, signal }) =>
  ownPage({
    title: "Debate",
    lead: "Test a decision by hearing it argued, one turn at a time.",
    noun: "debate",
    route: DEBATES,
    row,
    form:
      me.hasModel || me.peers.length > 0
        ? openingForm(me, signal)
        : empty("There is nobody to argue", "Ask whoever runs this deployment to give it a model, or peers."),
    signal,
  });
