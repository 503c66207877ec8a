/** @import { Context } from "../console/page.js" */
/** @import { IssuedLink, Item, Ledger, Run, Session, Told } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { graph } from "../console/graph.js";
import { itemCard } from "../console/item.js";
import { agentName, back, card, heading } from "../console/page.js";
import { timeline } from "../console/timeline.js";
import { fill, focus, h } from "../ui/dom.js";
import { live, redrawing } from "../ui/live.js";
import { button, copyable } from "../ui/forms.js";
import { standing } from "../ui/states.js";
import { moment, prose } from "../ui/text.js";

const POLL_MS = 4000;

/** @param {string} id */
function sharing(id) {
  const shown = h("div", "panel");
  /** @param {boolean} confirm */
  const make = (confirm) => async () => {
    /** @type {IssuedLink} */
    const { url, expiresAt, confirms } = await owner("POST", path`sessions/${id}/links`, { confirm });
    const power = confirms ? "read this task, answer it and confirm its writes" : "read this task and answer it";
    fill(shown, copyable("Link", url, `Anyone who has it can ${power}, until ${moment(expiresAt)}.`));
  };
  const actions = h(
    "div",
    "actions even",
    button("Make a link", make(false)),
    button("Make a link that confirms", make(true)),
  );
  return card("Share", h("p", "quiet", "Give a person a page for this task, with no sign-in."), actions, shown);
}

/** What the rules did, or what an upstream gave as its reason. @param {string[]} notes */
function notesCard(notes) {
  const lines = notes.map((note) => h("li", "said", prose(note)));
  return card("Notes", h("p", "hint", "The caller is not shown these notes."), h("ul", "rows", lines));
}

/** @param {Context} context */
export async function render({ id, agents, signal }) {
  /** @returns {Promise<[Session, Ledger]>} */
  const load = () => Promise.all([owner("GET", path`sessions/${id}`), owner("GET", path`sessions/${id}/ledger`)]);
  let [contactName, to] = ["", ""];
  const [state, item, run] = [h("div", { role: "status" }), h("div", "panel"), h("div", "panel")];
  const notes = h("div", "panel");
  const chain = h("section", "card stack");

  const showState = redrawing(state, (/** @type {Told} */ told) => standing(told));
  const showItem = redrawing(item, (/** @type {Item | null} */ waiting) => waiting && itemCard(waiting, to, answered));
  const showNotes = redrawing(notes, (/** @type {string[]} */ lines) => lines.length > 0 && notesCard(lines));
  const showRun = redrawing(
    run,
    (/** @type {Run | null} */ ran) => ran && card(`Run of ${ran.flow.id}`, graph(ran.flow, ran)),
  );
  const showChain = redrawing(chain, (/** @type {Ledger} */ ledger) => timeline(ledger, contactName));

  /** @param {[Session, Ledger]} loaded */
  function show([session, ledger]) {
    /** @type {Told} */
    const told = session.told;
    [contactName, to] = [session.contactName, agentName(agents, session.agent)];
    showState(told);
    showItem(session.item);
    showNotes(session.notes ?? []);
    showRun(session.run);
    showChain(ledger);
  }

  async function answered() {
    await refresh();
    focus(state);
  }

  const { trouble, refresh } = await live({ load, show, everyMs: POLL_MS, signal });
  return [
    back("#/sessions", "Sessions"),
    heading(contactName, `A session with ${to}`, state),
    trouble,
    item,
    h("div", "halves", h("div", "stack wide", notes, run, sharing(id)), chain),
  ];
}
