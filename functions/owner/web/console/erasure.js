// Erasing a contact: the question, the wait for the worker, and what came of it.

/** @import { Contact, Schemas } from "../wire.js" */
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { later } from "../ui/pieces.js";
import { count, moment } from "../ui/text.js";
import { forget } from "../ui/typed.js";
import { owner, path } from "./api.js";
import { card, isSure } from "./page.js";

const POLL_MS = 1500;

/** @param {string} id */
const route = (id) => path`contacts/${id}/erasure`;

/** @param {Pick<Contact, "id" | "name" | "isDeclared">} contact @param {() => unknown} refresh */
export function eraseCard({ id, name, isDeclared }, refresh) {
  const what = h("p", "quiet", "Removes this contact's name, and all that it sent and was told.");
  if (isDeclared) return card("Erase", what, h("p", "hint", "It must be taken out of the agent's file first."));
  const erase = async () => {
    const consequence = [
      h("p", {}, h("b", {}, "This cannot be undone.")),
      h("p", {}, "Its name, attributes, sessions, inbox items, keys and connected apps go. Nobody is told."),
      h("p", {}, "The dates that it holds and its usage counts stay, and the ledger still verifies."),
    ];
    if (!(await isSure(`Erase ${name}?`, consequence, "Erase for good"))) return;
    await owner("POST", route(id), {});
    forget(`attributes.${id}`);
    await refresh();
  };
  return card("Erase", what, h("div", "actions", button("Erase this contact", erase, "grave")));
}

/** @param {Schemas["Erasure"]} erasure @param {() => unknown} again */
function report({ endedAt, sessions, payloads, payloadsLeft }, again) {
  if (!endedAt) {
    const wait = "Erasing. The contact is blocked already, and this goes on if you leave the page.";
    return [h("p", {}, wait), h("progress", { "aria-label": "Erasing" })];
  }
  const gone = `Erased on ${moment(endedAt)}: ${count(sessions, "session")}, and the contents of ${count(payloads, "ledger record")}.`;
  if (payloadsLeft === 0) return h("p", "note good", gone);
  const left = `Not erased, because of an older storage format: ${count(payloadsLeft, "record")}.`;
  const remedy = "Ask whoever runs this deployment to migrate its storage, and then erase again.";
  return [
    h("p", {}, gone),
    h("p", "note wait", `${left} ${remedy}`),
    h("div", "actions", button("Erase again", again)),
  ];
}

/** @param {string} id @param {AbortSignal} signal */
export function erasureCard(id, signal) {
  const status = h("div", { class: "stack", role: "status" });
  /** @returns {Promise<void>} */
  const again = async () => (await state).set(await owner("POST", route(id), {}));
  const state = live({
    load: () => owner("GET", route(id)),
    show: redrawing(status, (/** @type {Schemas["Erasure"]} */ erasure) => report(erasure, again)),
    everyMs: POLL_MS,
    isFinal: ({ endedAt }) => endedAt !== null,
    signal,
  });
  return card("Erasure", status, later(state.then(({ trouble }) => trouble)));
}
