// Blocking and releasing an agent's dates, and the list of those that are held.

/** @import { BlockedDate, Hold } from "../wire.js" */
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { capped } from "../ui/pieces.js";
import { badge, empty } from "../ui/states.js";
import { count, label } from "../ui/text.js";
import { all, owner, path } from "./api.js";
import { dayName, daysAfter, daysFrom, daysIn, spanName, today } from "./days.js";
import { isSure, toast } from "./page.js";

/** The most that the server changes in one call. */
const MAX_DATES = 97;
const ROWS_SHOWN = 20;

/** @param {string} agent @returns {Promise<Hold[]>} */
export const readHolds = (agent) => all(path`agents/${agent}/dates?from=${today()}`);

/** @param {string} agent @param {object} which @returns {Promise<Hold[]>} */
const release = (agent, which) => owner("POST", path`agents/${agent}/dates/release`, which);

/** The days from `from` to `to` that are blocked, and that are booked, as of now. @param {string} agent @param {string} from @param {string} to */
async function heldBetween(agent, from, to) {
  if (to < from) throw new Error("The last day is before the first.");
  const holds = (await readHolds(agent)).filter(({ date }) => from <= date && date <= to);
  const [blocked, booked] = ["blocked", "accepted"].map((wanted) => [
    ...new Set(holds.filter(({ status }) => status === wanted).map(({ date }) => date)),
  ]);
  return { blocked, booked };
}

/**
 * Gives the days that changed, or null if the person thought better of it.
 * @param {string} agent @param {string} from @param {string} to @param {string} note
 */
export async function blockRange(agent, from, to, note) {
  const length = daysIn(from, to);
  if (length > MAX_DATES) throw new Error(`That is ${count(length, "day")}. Block at most ${MAX_DATES} at a time.`);
  const { blocked, booked } = await heldBetween(agent, from, to);
  const consequence = `Already booked: ${booked.map(dayName).join("; ")}. A block cancels nothing, and nobody is told.`;
  const question = `Block ${count(booked.length, "booked day")}?`;
  if (booked.length > 0 && !(await isSure(question, consequence, "Block anyway"))) return null;

  const wanted = { dates: daysFrom(from, length), note: note || undefined };
  /** @type {BlockedDate[]} */
  const changed = await owner("POST", path`agents/${agent}/dates/block`, wanted);
  const noted = changed.filter(({ date }) => note && blocked.includes(date)).length;
  const [added, same] = [changed.length - noted, length - changed.length];
  const said = [
    added > 0 && `Blocked ${count(added, "day")}.`,
    noted > 0 && `Changed the note on ${count(noted, "blocked day")}.`,
    same > 0 && `Already blocked, and left unchanged: ${count(same, "day")}.`,
  ];
  toast(said.filter(Boolean).join(" "));
  return changed;
}

/**
 * Lifts the blocks in a range, and never a booking. Gives false if the person thought better of it.
 * @param {string} agent @param {string} from @param {string} to
 */
export async function releaseRange(agent, from, to) {
  const { blocked, booked } = await heldBetween(agent, from, to);
  const stays = booked.length > 0 ? ` Still booked: ${count(booked.length, "day")}.` : "";
  const [question, span] = [`Release ${count(blocked.length, "blocked day")}?`, spanName(from, to)];
  if (blocked.length > 1 && !(await isSure(question, `${span}. Others can then book them.${stays}`, "Release"))) {
    return false;
  }
  let lifted = 0;
  for (let at = 0; at < blocked.length; at += MAX_DATES) {
    // Without `only`, a release lifts a day's bookings if someone else has just released its block.
    lifted += (await release(agent, { dates: blocked.slice(at, at + MAX_DATES), only: "blocks" })).length;
  }
  const none = `Nothing changed: ${span} is not blocked, or was already released.`;
  toast((lifted > 0 ? `Released ${count(lifted, "blocked day")}.` : none) + stays);
  return true;
}

/** @param {string} agent @param {Extract<Hold, {status: "accepted"}>} hold @param {string} what */
async function releaseBooking(agent, { date, sessionId }, what) {
  const consequence = "Others can then book it. The caller is not told, and their receipt stays valid.";
  if (!(await isSure(`Release ${what}?`, consequence, "Release"))) return false;
  const lifted = await release(agent, { dates: [date], sessionId });
  toast(lifted.length > 0 ? `Released ${what}.` : `Nothing changed: ${what} was already released.`);
  return true;
}

/** Blocked days that follow each other, with one note, make one run. @param {Hold[]} holds In order of date. */
function runsOf(holds) {
  /** @type {{hold: Hold, to: string}[]} */
  const runs = [];
  for (const hold of holds) {
    const last = runs.findLast((run) => run.hold.status === "blocked");
    const isSame = hold.status === "blocked" && last?.hold.status === "blocked" && last.hold.note === hold.note;
    if (isSame && daysAfter(last.to, 1) === hold.date) last.to = hold.date;
    else runs.push({ hold, to: hold.date });
  }
  return runs;
}

/** @param {string} agent @param {Hold[]} holds @param {() => unknown} onRelease */
export function holdList(agent, holds, onRelease) {
  /** @param {{hold: Hold, to: string}} run */
  function row({ hold, to }) {
    const span = spanName(hold.date, to);
    const what = `the ${hold.status === "accepted" ? label(hold.kind).toLowerCase() : "block"} on ${span}`;
    const lift = async () => {
      const lifting =
        hold.status === "accepted" ? releaseBooking(agent, hold, what) : releaseRange(agent, hold.date, to);
      if (await lifting) await onRelease();
    };
    const about =
      hold.status === "accepted"
        ? [badge("Accepted", "good"), h("a", { href: path`#/sessions/${hold.sessionId}` }, label(hold.kind))]
        : [badge(to === hold.date ? "Blocked" : `Blocked, ${count(daysIn(hold.date, to), "day")}`), hold.note];
    const text = h("div", "stack tight", h("b", {}, span), h("p", "row hint", about));
    return h("li", "spread middle", text, button("Release", lift, { "aria-label": `Release ${what}` }));
  }
  const help = "A proposal that is accepted takes its date. Block the days that you want kept free.";
  if (holds.length === 0) return empty("No dates are held", help);
  return capped(runsOf(holds), ROWS_SHOWN, (some) => h("ul", "rows", some.map(row)));
}
