/** @import { Context } from "../console/page.js" */
import { call, path } from "../console/api.js";
import { heading } from "../console/page.js";
import { recent } from "../console/recent.js";
import { h } from "../ui/dom.js";
import { field, form, input, select, submit, textarea } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { label } from "../ui/text.js";

const ROLES = ["proposer", "critic", "judge"];
const [MODEL, NOBODY, PEER] = ["model", "nobody", "peer:"];

/** @param {Record<string, string>} values */
async function open(values) {
  const participants = ROLES.filter((role) => values[role] !== NOBODY).map((role) => {
    const peer = values[role].slice(PEER.length);
    // One peer may take two roles, and names must differ.
    return values[role] === MODEL ? role : { role, peer, name: `${role} (${peer})`.slice(0, 100) };
  });
  const debate = { topic: values.topic, turns: Number(values.turns), participants };
  const { sessionId } = await call("POST", "/api/a2a/debates", debate);
  location.hash = path`#/debate/${sessionId}`;
}

/** @param {Context} context */
export async function render({ me }) {
  const title = heading("Debate", "Test a decision by hearing it argued, one turn at a time.");
  const voices = [...(me.hasModel ? [[MODEL, "The model"]] : []), ...me.peers.map((peer) => [PEER + peer, peer])];
  if (voices.length === 0) {
    return [title, empty("There is nobody to argue", "Set `POSTERN_MODEL`, or list other agents in `peers.toml`.")];
  }
  const seats = ROLES.map((role) => field(label(role), select(role, [...voices, [NOBODY, "Nobody"]])));
  const opening = form(
    open,
    field(
      "Topic",
      textarea("topic", { required: true, maxlength: 2000 }),
      "Put it as a claim that one can be for or against.",
    ),
    h(
      "div",
      "columns",
      seats,
      field("Turns", input("turns", { type: "number", min: 1, max: 20, value: 3, required: true })),
    ),
    !me.hasModel && h("p", "hint", "This deployment has no model, so only peers can speak."),
    h("div", "actions", submit("Open the debate")),
  );
  return [title, h("div", "card", opening), recent(me, "debate").list()];
}
