// The dates that are closed with no hold on them: by the agent's bar, and by its owner's own calendars.

/** @import { Child } from "../ui/dom.js" */
/** @import { Agent, ImportedCalendar, Schemas } from "../wire.js" */
import { h } from "../ui/dom.js";
import { capped } from "../ui/pieces.js";
import { badge } from "../ui/states.js";
import { count, label, prose, when } from "../ui/text.js";
import { path } from "./api.js";
import { dayName, today } from "./days.js";
import { card } from "./page.js";

/** @typedef {Schemas["OpenDatesView"] & {kind: string}} Closing */

const DATES_SHOWN = 6;

/** The date rules of each kind of proposal that can have a date. @param {Agent} agent @returns {Closing[]} */
export const closingsOf = ({ kinds }) =>
  Object.entries(kinds)
    .filter(([, { terms }]) => terms.properties?.date)
    .map(([kind, { dates }]) => ({ kind, ...dates }));

/** @param {Closing[]} closings @param {string} date */
export const closedKinds = (closings, date) =>
  closings
    .filter(({ from, to, except }) => date < (from ?? date) || date > (to ?? date) || except.includes(date))
    .map(({ kind }) => kind);

/** @param {Closing} closing @returns {Child} */
function closingRow({ kind, from, to, except }) {
  const span = [from && from > today() && `from ${dayName(from)}`, to && `until ${dayName(to)}`].filter(Boolean);
  const days = except.filter((date) => date >= today()).map(dayName);
  if (span.length === 0 && days.length === 0) return false;
  return h(
    "li",
    "stack tight",
    h("b", {}, label(kind)),
    span.length > 0 && h("p", "hint", `Open only ${span.join(" ")}.`),
    days.length > 0 && capped(days, DATES_SHOWN, (some) => h("p", "hint", `Closed on ${some.join("; ")}.`)),
  );
}

/** @param {Agent} agent */
export function barCard(agent) {
  const rows = closingsOf(agent).map(closingRow).filter(Boolean);
  const remedy = agent.editable.includes("represent")
    ? ["To open one, ", h("a", { href: path`#/bar/${agent.id}` }, "edit the bar"), "."]
    : "The agent's file sets these.";
  return rows.length > 0 && card("Closed by the bar", h("ul", "rows", rows), h("p", "hint", remedy));
}

/** @param {ImportedCalendar} calendar */
function importedRow({ name, readAt, isFresh, fault, busy }) {
  const state = isFresh ? badge("Up to date", "good") : badge(readAt ? "Stale" : "Not read yet", "wait");
  const next = busy.length > 0 && ` The next is ${dayName(busy[0])}.`;
  return h(
    "li",
    "stack tight",
    h("div", "spread", h("b", {}, name), state),
    readAt && h("p", "hint", "Read ", when(readAt), `. It closes ${count(busy.length, "day")}.`, next),
    fault && h("p", "note bad", "At the last try, it ", prose(fault), "."),
  );
}

/** @param {ImportedCalendar[]} calendars */
export function importedCard(calendars) {
  if (calendars.length === 0) return false;
  const caution = "Until each is up to date, a proposal with a date comes to your inbox before it is accepted.";
  return card(
    "Your calendars",
    h("p", "quiet", "A day on which one of these is busy is closed to callers. To open it, change that calendar."),
    calendars.some(({ isFresh }) => !isFresh) && h("p", "note wait", caution),
    h("ul", "rows", calendars.map(importedRow)),
  );
}
