// An agent's counts of answers, and charts of them.

/** @import { Child } from "../ui/dom.js" */
/** @import { Schemas } from "../wire.js" */
import { chart } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { live, redrawing } from "../ui/live.js";
import { later } from "../ui/pieces.js";
import { count, label } from "../ui/text.js";
import { facts, folded } from "../ui/values.js";
import { queryOf } from "./address.js";
import { page, path } from "./api.js";
import { daysAfter, daysFrom, daysIn, localDay, midnight, spoken, today } from "./days.js";
import { card } from "./page.js";

/** @typedef {Schemas["UsageRow"]} Row */
/** @typedef {{from: string, to: string}} Period The person's own days. Both count. */

/** Each read brings the ledger's index up to date, so it is not repeated often. */
export const POLL_MS = 120_000;
export const USUAL_DAYS = 30;
const MAX_DAY_COLUMNS = 92;
const BARS_SHOWN = 8;

/** @param {number} days @returns {Period} */
export const lastDays = (days) => ({ from: daysAfter(today(), 1 - days), to: today() });

/** @param {string} agent @param {Period} period @param {string} [contact] Keeps only this contact's counts. */
export async function readUsage(agent, period, contact) {
  const [since, until] = [period.from, daysAfter(period.to, 1)].map((day) => midnight(day).toISOString());
  const route = path`agents/${agent}/usage` + queryOf({ since, until });
  let found = await page(route, null);
  // Only the first page says whether the index is behind.
  const isBehind = Boolean(found.warnings?.length);
  /** @type {Row[]} */
  let rows = found.items;
  while (found.next !== null) {
    found = await page(route, found.next);
    rows = rows.concat(found.items);
  }
  return { period, isBehind, rows: rows.filter((row) => !contact || row.contact === contact) };
}

/** @typedef {Awaited<ReturnType<typeof readUsage>>} Usage */

/** @param {Row[]} rows */
export const total = (rows) => rows.reduce((sum, row) => sum + row.count, 0);

/** @param {Row[]} rows @param {(row: Row) => string} keyOf */
function sums(rows, keyOf) {
  /** @type {Map<string, number>} */
  const found = new Map();
  for (const row of rows) found.set(keyOf(row), (found.get(keyOf(row)) ?? 0) + row.count);
  return found;
}

/** The steps that a period is drawn in, each as a key and a name, and the key of any moment. @param {Period} period */
function scale({ from, to }) {
  if (from === to) {
    const name = (/** @type {number} */ hour) =>
      new Date(2000, 0, 1, hour).toLocaleTimeString(undefined, { timeStyle: "short" });
    const steps = Array.from({ length: 24 }, (_, hour) => [String(hour), name(hour)]);
    return { unit: "hour", steps, keyOf: (/** @type {number} */ ms) => String(new Date(ms).getHours()) };
  }
  const days = daysFrom(from, daysIn(from, to));
  if (days.length <= MAX_DAY_COLUMNS) {
    const steps = days.map((day) => [day, spoken(day, { weekday: "short", day: "numeric", month: "short" })]);
    return { unit: "day", steps, keyOf: localDay };
  }
  const months = [...new Set(days.map((day) => day.slice(0, 7)))];
  const steps = months.map((month) => [month, spoken(`${month}-01`, { month: "short", year: "numeric" })]);
  return { unit: "month", steps, keyOf: (/** @type {number} */ ms) => localDay(ms).slice(0, 7) };
}

/** The columns are decoration: the same figures follow as text. @param {Usage} usage */
export function overTime({ rows, period }) {
  const { unit, steps, keyOf } = scale(period);
  // In a zone that is half an hour off, the first hour begins the day before.
  const start = midnight(period.from).getTime();
  const found = sums(rows, ({ hour }) => keyOf(Math.max(start, Date.parse(hour))));
  const points = steps.map(([key, name]) => ({ name, value: found.get(key) ?? 0 }));
  const peak = points.reduce((most, point) => (point.value > most.value ? point : most));
  const columns = points.map(({ name, value }) => {
    const column = h("div", value > 0 ? "column" : {});
    column.style.height = `${(value / peak.value) * 100}%`;
    return h("div", { title: `${name}: ${value.toLocaleString()}` }, column);
  });
  const ends = [points[0], points[points.length - 1]].map(({ name }) => h("span", {}, name));
  const figures = facts(
    points.filter(({ value }) => value > 0).map(({ name, value }) => [name, count(value, "answer")]),
  );
  return h(
    "figure",
    "over-time stack tight",
    h(
      "figcaption",
      {},
      h("b", {}, `By ${unit}`),
      h("p", "hint", `Most: ${peak.value.toLocaleString()} (${peak.name})`),
    ),
    h("div", { "aria-hidden": "true" }, h("div", "plot", columns), h("div", "spread hint", ends)),
    folded("The figures", figures),
  );
}

/** @param {string} title @param {Row[]} rows @param {(row: Row) => string} keyOf @param {(key: string) => Child} name */
export function ranking(title, rows, keyOf, name) {
  const sorted = [...sums(rows, keyOf)].sort((a, b) => b[1] - a[1]);
  const bars = sorted.slice(0, BARS_SHOWN).map(([key, value]) => ({ label: name(key), value }));
  const rest = sorted.slice(BARS_SHOWN);
  const lines = rest.map(([key, value]) => h("li", "spread", name(key), h("b", "fixed", value.toLocaleString())));
  return [
    chart(title, bars),
    rest.length > 0 && folded(`${rest.length.toLocaleString()} more`, h("ol", "rows", lines)),
  ];
}

/** @type {Record<string, string>} */
const OUTCOMES = { input_required: "Waited for an answer", escalated: "Came to you", needs_info: "Lacked a term" };

/** @param {Row[]} rows */
export const byOutcome = (rows) =>
  ranking(
    "By outcome",
    rows,
    ({ outcome }) => outcome,
    (outcome) => OUTCOMES[outcome] ?? label(outcome),
  );

/** @param {Row[]} rows */
export const bySkill = (rows) =>
  ranking(
    "By skill",
    rows,
    ({ skill }) => skill ?? "",
    (skill) => (skill === "" ? "No skill" : skill === "represent" ? "Proposals" : h("code", {}, skill)),
  );

/** @param {Usage} usage */
export const behind = ({ isBehind }) => isBehind && h("p", "note wait", "The newest answers are not counted yet.");

/** One contact's recent usage. @param {string} agent @param {string} contact @param {AbortSignal} signal */
export function usageCard(agent, contact, signal) {
  const body = h("div", "stack");
  const show = redrawing(body, (/** @type {Usage} */ usage) => [
    h("p", "quiet", `${count(total(usage.rows), "answer")} in the last ${USUAL_DAYS} days.`),
    behind(usage),
    usage.rows.length > 0 && overTime(usage),
  ]);
  const state = live({ load: () => readUsage(agent, lastDays(USUAL_DAYS), contact), show, everyMs: POLL_MS, signal });
  const more = h("a", { class: "button", href: `#/usage${queryOf({ agent, contact })}` }, "By skill and outcome");
  return card("Usage", later(state.then(({ trouble }) => [trouble, body])), more);
}
