// Shows the outbox on every page: the answer that can be undone, those on their way, and those that failed.

/** @import { Fault } from "./outbox.js" */
import { byId, fill, h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { prose, quote } from "../ui/text.js";
import { data } from "../ui/values.js";
import { path } from "./api.js";
import { closeFaults, entriesThatAre, latest, onAnswers, outbox, sendNow, undo, whom } from "./outbox.js";
import { isTyping } from "./shortcuts.js";

/** @type {Record<string, string>} */
const DOING = {
  accept: "Accepting",
  approve: "Approving",
  block: "Blocking",
  confirm: "Confirming",
  counter: "Countering",
  decline: "Declining",
  defer: "Putting off",
  dismiss: "Dismissing",
  respond: "Replying",
};

/** What was typed is shown too, as the item may have gone. @param {Fault} fault */
function faultRow({ item, answer, why }) {
  const session = h("a", { href: path`#/sessions/${item.sessionId}` }, h("bdi", {}, item.contactName));
  const words = typeof answer.text === "string" && quote(answer.text);
  return h("li", "stack tight", h("p", {}, session, ": ", prose(why)), words, data(answer.terms));
}

/** @param {Fault["answer"]} answer */
const doing = ({ action, tier }) => (tier === "trusted" ? "Trusting" : DOING[String(action)]);

function progress() {
  const [undoable, ended] = [latest(), entriesThatAre("sent", "failed").length];
  if (undoable.length > 0) return `${doing(undoable[0].answer)}: ${whom(undoable)}`;
  if (outbox.entries.length === 0) return "";
  return outbox.entries.length > 1 ? `Sending: ${ended} of ${outbox.entries.length} done` : "Sending…";
}

export function showTray() {
  const tray = byId("outbox");
  const status = h("p", { role: "status", class: "clamped" });
  const actions = h(
    "div",
    "row fixed",
    button("Undo", undo, { "aria-keyshortcuts": "Control+Z" }),
    button("Send now", () => void sendNow()),
  );
  const pending = h("div", "pending spread middle", status, actions);
  const list = h("ul", "rows");
  const faults = h("div", "faults stack tight", h("div", { role: "alert" }, list), button("Close", closeFaults));
  const showStatus = redrawing(status, (/** @type {string} */ text) => text);
  const showFaults = redrawing(list, (/** @type {Fault[]} */ all) => all.map(faultRow));
  /** @type {HTMLElement | null} Where the keyboard goes back to when its button here has gone. */
  let before = null;

  function show() {
    const active = document.activeElement;
    actions.hidden = latest().length === 0;
    faults.hidden = outbox.faults.length === 0;
    // It is not `hidden`, because a screen reader only follows a status that was already there.
    pending.classList.toggle("unseen", outbox.entries.length === 0);
    showStatus(progress());
    showFaults(outbox.faults);
    if (tray.contains(active) && active?.closest("[hidden]")) before?.focus({ preventScroll: true });
  }

  fill(tray, faults, pending);
  show();
  onAnswers(undefined, { changed: show });
  tray.addEventListener("focusin", ({ relatedTarget }) => {
    if (relatedTarget instanceof HTMLElement && !tray.contains(relatedTarget)) before = relatedTarget;
  });
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (!isUndo || isTyping(event) || latest().length === 0) return;
    event.preventDefault();
    undo();
  });
}
