// Answers to inbox items wait here for a few seconds, so that they can be undone. They go on waiting on any other page.

/** @import { Fields, Item, Session, Told } from "../wire.js" */
import { Failure, hasStatus, read } from "../http.js";
import { explain } from "../ui/states.js";
import { count } from "../ui/text.js";
import { forget, keep, typed } from "../ui/typed.js";
import { owner, path, signedIn } from "./api.js";
import { toast } from "./page.js";

const UNDO_MS = 6000;
/** How long an answer that got no response is given to arrive. */
const ARRIVAL_MS = 3000;
const AT_ONCE = 4;
/** A browser refuses a request that may outlive the page if its body is over 64 KiB. */
const MAX_KEEPALIVE_CHARS = 20_000;
const KEPT = "outbox";

/**
 * @typedef {object} Entry
 * @property {Pick<Item, "id" | "sessionId" | "contactName" | "deferredUntil">} item
 * @property {Fields} answer
 * @property {string} done What to say once it has gone.
 * @property {"waiting" | "due" | "sending" | "sent" | "failed"} state
 * @property {number} batch What was answered in one go is undone in one go.
 */
/** @typedef {Pick<Entry, "item" | "answer"> & {why: string}} Fault */

/** @type {{entries: Entry[], faults: Fault[]}} */
export const outbox = { entries: [], faults: [] };
const events = new EventTarget();
let batches = 0;

/** @param {Entry["state"][]} states */
export const entriesThatAre = (...states) => outbox.entries.filter(({ state }) => states.includes(state));

/** Whether the item has an answer on its way. @param {{id: string}} item */
export const isAnswered = ({ id }) => outbox.entries.some(({ item, state }) => item.id === id && state !== "failed");

/** A follow-up may replace a session's item, so what is typed belongs to the session. @param {{sessionId: string}} item */
export const draftKey = ({ sessionId }) => `answer.${sessionId}`;

/** @param {Entry[]} entries */
export const whom = (entries) => (entries.length === 1 ? entries[0].item.contactName : count(entries.length, "item"));

/** @param {string} name @param {Entry[]} entries */
const announce = (name, entries) =>
  events.dispatchEvent(new CustomEvent(name, { detail: entries.map(({ item }) => item.sessionId) }));

/**
 * Tells a page what happens here, until `signal` aborts. Its listeners are given the ids of the sessions concerned.
 * @param {AbortSignal | undefined} signal
 * @param {Partial<Record<"changed" | "sent" | "undone", (sessions: string[]) => unknown>>} listeners
 */
export function onAnswers(signal, listeners) {
  for (const [name, listener] of Object.entries(listeners)) {
    events.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  }
}

function changed() {
  keep(KEPT, { entries: entriesThatAre("waiting", "due", "sending"), faults: outbox.faults });
  announce("changed", []);
}

/** Gives each item this answer, unless it is undone in time. @param {Item[]} items @param {Fields} answer @param {string} done */
export function give(items, answer, done) {
  const batch = ++batches;
  for (const { id, sessionId, contactName, deferredUntil } of items.filter((item) => !isAnswered(item))) {
    outbox.entries.push({ item: { id, sessionId, contactName, deferredUntil }, answer, done, state: "waiting", batch });
    outbox.faults = outbox.faults.filter(({ item }) => item.sessionId !== sessionId);
  }
  setTimeout(() => release(latest(batch)), UNDO_MS);
  changed();
}

/** The entries of the last batch that can still be undone, or of this one. @param {number} [batch] */
export const latest = (batch = entriesThatAre("waiting").at(-1)?.batch) =>
  entriesThatAre("waiting").filter((entry) => entry.batch === batch);

export function undo() {
  const undone = latest();
  if (undone.length === 0) return;
  outbox.entries = outbox.entries.filter((entry) => !undone.includes(entry));
  changed();
  announce("undone", undone);
  toast(`Undone: ${whom(undone)}`);
}

/** Ends the wait of every answer. Resolves when they have all ended, to whether they went well. */
export async function sendNow() {
  const known = outbox.faults.length;
  release(entriesThatAre("waiting"));
  while (outbox.entries.length > 0) {
    await new Promise((resolve) => events.addEventListener("changed", resolve, { once: true }));
  }
  return outbox.faults.length <= known;
}

export function closeFaults() {
  outbox.faults = [];
  changed();
}

/** @param {Entry[]} entries @param {number} atOnce */
function release(entries, atOnce = AT_ONCE) {
  for (const entry of entries) entry.state = "due";
  const room = Math.max(0, atOnce - entriesThatAre("sending").length);
  for (const entry of entriesThatAre("due").slice(0, room)) settle(entry, postOrLookFor);
  const ended = entriesThatAre("due", "sending").length === 0 ? entriesThatAre("sent", "failed") : [];
  if (ended.length > 0) finish(ended);
  changed();
}

/** @param {Entry[]} ended */
function finish(ended) {
  const sent = entriesThatAre("sent");
  const fine = sent.filter(({ item }) => !outbox.faults.some((fault) => fault.item.id === item.id));
  outbox.entries = outbox.entries.filter((entry) => !ended.includes(entry));
  announce("sent", sent);
  if (fine.length === 0) return;
  toast(`${fine.every(({ done }) => done === fine[0].done) ? fine[0].done : "Answered"}: ${whom(fine)}`);
}

/** @param {Entry} entry @param {(entry: Entry) => Promise<string | void>} deliver Gives what went wrong after it arrived. */
async function settle(entry, deliver) {
  const { item, answer } = entry;
  entry.state = "sending";
  const why = await deliver(entry).then(
    (mishap) => {
      entry.state = "sent";
      return mishap;
    },
    (error) => {
      entry.state = "failed";
      return whyNot(error);
    },
  );
  // Someone else has signed in meanwhile.
  if (!outbox.entries.includes(entry)) return;
  if (why) outbox.faults.push({ item, answer, why });
  release([]);
}

/** @param {unknown} error */
function whyNot(error) {
  if (hasStatus(error, 401)) return "Not sent. You had been signed out.";
  const mayHaveActed = error instanceof Failure && (error.status === 0 || error.status >= 500);
  // The API's name for the second question means nothing here.
  return `${mayHaveActed ? "Perhaps not sent" : "Not sent"}. ${explain(error).replace(/ \(`despiteWarning`.*\)/, "")}`;
}

/** @param {Entry} entry */
async function post(entry) {
  const { item, answer } = entry;
  const keepalive = JSON.stringify(answer).length < MAX_KEEPALIVE_CHARS;
  const told = await read(await signedIn("POST", path`/api/owner/v1/inbox/${item.id}`, answer, {}, { keepalive }));
  return arrived(entry, told);
}

/** Drops what was typed for an answer that has arrived, and gives what then went wrong. @param {Entry} entry @param {Told & {notes?: string[]}} told */
function arrived({ item, answer, done }, told) {
  if (answer.action === "defer") return;
  forget(draftKey(item));
  // A write's rules are checked again when it is confirmed. The last note is the one that stopped it.
  if (told.state === "TASK_STATE_REJECTED" && answer.action === "confirm") {
    return `The write was refused. ${told.notes?.at(-1) ?? told.text}`;
  }
  if (told.state === "TASK_STATE_FAILED" && answer.action !== "dismiss") {
    return `${done}, but the task failed. ${told.text}`;
  }
}

/** A request also fails when its page closes, although it goes on to arrive. @param {Entry} entry */
const postOrLookFor = (entry) =>
  post(entry).catch((error) => (hasStatus(error, 0) ? lookFor(entry) : Promise.reject(error)));

/** Finds out what became of an answer that got no response. It is never sent again. @param {Entry} entry */
async function lookFor(entry) {
  const { item } = entry;
  await new Promise((resolve) => setTimeout(resolve, ARRIVAL_MS));
  /** @type {Session} */
  const { item: now, told, notes } = await owner("GET", path`sessions/${item.sessionId}`);
  if (now === null) return arrived(entry, { ...told, notes });
  if (now.id !== item.id) return "This session has a new item. Look at it to see whether your answer arrived.";
  if (now.deferredUntil === item.deferredUntil) throw new Error("It did not arrive, and the item still waits.");
}

/** Takes up what the tab's storage has. Call it when the person is known, and again when they change. */
export function resume() {
  Object.assign(outbox, { entries: [], faults: [] }, typed(KEPT));
  for (const entry of outbox.entries) settle(entry, lookFor);
  changed();
}

// A phone may end a hidden tab with no further event, so everything goes at once.
const sendAll = () => outbox.entries.length > 0 && release(entriesThatAre("waiting"), Infinity);
addEventListener("pagehide", sendAll);
addEventListener("visibilitychange", () => document.hidden && sendAll());
