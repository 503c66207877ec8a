/** @import { Context } from "../console/page.js" */
/** @import { IssuedLink, Item, Ledger, Run, Session, Told } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { graph } from "../console/graph.js";
import { itemCard } from "../console/item.js";
import { isAnswered, onAnswers } from "../console/outbox.js";
import { agentName, back, card, contactLink, heading, selfNamed } from "../console/page.js";
import { termList } from "../console/terms.js";
import { timeline } from "../console/timeline.js";
import { fill, focus, h } from "../ui/dom.js";
import { button, copyable } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { receiptCard } from "../ui/receipt.js";
import { hasEnded, standing } from "../ui/states.js";
import { moment, prose } from "../ui/text.js";

const POLL_MS = 4000;

/** @param {string} id @param {boolean} offersConfirming */
function sharing(id, offersConfirming) {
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
    offersConfirming && button("Make a link that confirms", make(true)),
  );
  return card("Share", h("p", "quiet", "Give a person a page for this task, with no sign-in."), actions, shown);
}

/** @param {string} id @param {Told} told */
const agreed = (id, { outcome, terms, receipt }) =>
  outcome === "accepted" && [
    card("Agreed terms", termList(terms ?? {})),
    receipt && receiptCard(id, receipt, "It is signed proof of these terms. The caller has the same one."),
  ];

/** What the rules did, or what an upstream gave as its reason. @param {string[]} notes */
function notesCard(notes) {
  const lines = notes.map((note) => h("li", "said", prose(note)));
  return card("Notes", h("p", "hint", "The caller is not shown these notes."), h("ul", "rows", lines));
}

/** A proposal has an outcome, and makes no write. @param {Told} told */
const mayWrite = ({ state, outcome }) => !outcome && !hasEnded(state);

/** Whether nothing more can happen. @param {[Session, Ledger]} loaded */
function isFinal([{ item, told }]) {
  const { state, outcome } = /** @type {Told} */ (told);
  return item === null && (hasEnded(state) || ["accepted", "declined", "closed"].includes(outcome ?? ""));
}

/** @param {Context} context */
export async function render({ id, agents, signal }) {
  /** @returns {Promise<[Session, Ledger]>} */
  const load = () => Promise.all([owner("GET", path`sessions/${id}`), owner("GET", path`sessions/${id}/ledger`)]);
  const [who, about, state] = [h("span"), h("span"), h("div", { role: "status" })];
  const [item, run, notes] = [h("div", "panel"), h("div", "panel"), h("div", "panel")];
  const [deal, share] = [h("div", "panel stack wide"), h("div")];
  const chain = h("section", "card stack");
  /** @type {Item | null} */
  let waiting = null;

  const showWho = redrawing(who, contactLink);
  const showAbout = redrawing(about, (/** @type {{to: string, isSelfNamed: boolean}} */ session) => [
    `A session with ${session.to} `,
    selfNamed(session),
  ]);
  const showState = redrawing(state, (/** @type {Told} */ told) => standing(told));
  const showItem = redrawing(
    item,
    (/** @type {Item | null} */ asked) => asked && itemCard(asked, agentName(agents, asked.agent)),
  );
  const showDeal = redrawing(deal, (/** @type {Told} */ told) => agreed(id, told));
  const showNotes = redrawing(notes, (/** @type {string[]} */ lines) => lines.length > 0 && notesCard(lines));
  const showRun = redrawing(
    run,
    (/** @type {Run | null} */ ran) => ran && card(`Run of ${ran.flow.id}`, graph(ran.flow, ran)),
  );
  const showChain = redrawing(chain, (/** @type {[Ledger, string]} */ [ledger, name]) => timeline(ledger, name));

  function showUnanswered() {
    const isHidden = waiting !== null && isAnswered(waiting);
    if (isHidden && item.contains(document.activeElement)) focus(state);
    showItem(isHidden ? null : waiting);
  }

  /** @param {[Session, Ledger]} loaded */
  function show([session, ledger]) {
    const { contact, contactName, isSelfNamed } = session;
    waiting = session.item;
    showWho({ contact, contactName });
    showAbout({ to: agentName(agents, session.agent), isSelfNamed });
    showState(session.told);
    showUnanswered();
    showDeal(session.told);
    // It is drawn once, as a link that it has made is shown only there.
    if (!share.hasChildNodes()) fill(share, sharing(id, mayWrite(session.told)));
    showNotes(session.notes ?? []);
    showRun(session.run);
    showChain([ledger, contactName]);
  }

  const { trouble, refresh } = await live({ load, show, everyMs: POLL_MS, signal, isFinal });
  onAnswers(signal, {
    changed: showUnanswered,
    sent(sessions) {
      if (sessions.includes(id)) waiting = null;
      refresh();
    },
    undone: () => focus(item.firstElementChild),
  });
  return [
    back("#/sessions", "Sessions"),
    heading(who, about, state),
    trouble,
    item,
    h("div", "halves", h("div", "stack wide", deal, notes, run, share), chain),
  ];
}
