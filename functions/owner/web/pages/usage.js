/** @import { People } from "../console/contacts.js" */
/** @import { Context } from "../console/page.js" */
/** @import { Usage } from "../console/usage.js" */
import { queryOf, setQuery } from "../console/address.js";
import { linkToContact, people } from "../console/contacts.js";
import { spanName } from "../console/days.js";
import { heading, perAgent } from "../console/page.js";
import {
  behind,
  byOutcome,
  bySkill,
  lastDays,
  overTime,
  POLL_MS,
  ranking,
  readUsage,
  total,
  USUAL_DAYS,
} from "../console/usage.js";
import { h } from "../ui/dom.js";
import { field, input, select } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { empty } from "../ui/states.js";
import { count } from "../ui/text.js";

const PERIODS = [
  ["1", "Today"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["365", "Last year"],
  ["", "Choose days"],
];

/** @param {URLSearchParams} query */
function periodPicker(query) {
  const asked = PERIODS.find(([days]) => days === query.get("days"))?.[0] ?? String(USUAL_DAYS);
  const days = select("days", PERIODS, query.has("from") ? "" : asked);
  const [from, to] = /** @type {const} */ (["from", "to"]).map((name) => {
    // The limits keep a year that is half typed from being drawn.
    const box = input(name, { type: "date", required: true, min: "2020-01-01", max: "2099-12-31" });
    box.value = query.get(name) ?? "";
    if (!box.validity.valid) box.value = lastDays(Number(asked))[name];
    return box;
  });
  const own = h("div", { class: "columns", hidden: days.value !== "" }, field("From", from), field("To", to));
  days.addEventListener("change", () => {
    own.hidden = days.value !== "";
  });
  const chosen = () => {
    const [first, last] = [from.value, to.value].sort();
    return { from: first, to: last };
  };
  return {
    element: h("div", "period", field("Period", days), own),
    isValid: () => own.hidden || (from.validity.valid && to.validity.valid),
    period: () => (days.value ? lastDays(Number(days.value)) : chosen()),
    query: () => (days.value ? { days: days.value } : chosen()),
  };
}

/** @param {Usage} usage @param {People} known @param {boolean} isOneContact */
function charts(usage, known, isOneContact) {
  const { rows, period } = usage;
  const span = spanName(period.from, period.to);
  if (rows.length === 0) return [behind(usage), empty("No answers in this period", span)];
  const byContact = ranking(
    "By contact",
    rows,
    ({ contact }) => contact,
    (id) => linkToContact(known, id),
  );
  const sum = h("div", {}, h("h2", "total", count(total(rows), "answer")), h("p", "hint", span));
  const rankings = [!isOneContact && byContact, bySkill(rows), byOutcome(rows)];
  return [
    behind(usage),
    h("section", "card stack", sum, overTime(usage)),
    h(
      "div",
      "halves",
      rankings.map((one) => one && h("div", "card stack", one)),
    ),
    h("p", "hint", "These count answers, not requests: a write that waits and then runs counts twice."),
  ];
}

/** @param {Context} context */
export async function render(context) {
  const picking = periodPicker(context.query);

  /** @param {string} agent @param {AbortSignal} signal */
  async function draw(agent, signal) {
    const asked = context.query.get("contact");
    const contact = asked?.startsWith(`${agent}.`) ? asked : undefined;
    const body = h("div", "stack wide");
    async function load() {
      if (!picking.isValid()) throw new Error("Give a first and a last day, from 2020 to 2099.");
      if (!signal.aborted) setQuery({ agent, contact, ...picking.query() });
      const usage = await readUsage(agent, picking.period(), contact);
      const ids = contact ? [contact] : usage.rows.map((row) => row.contact);
      return { usage, known: await people(agent, ids), everyone: `#/usage${queryOf({ agent, ...picking.query() })}` };
    }
    const show = redrawing(body, (/** @type {Awaited<ReturnType<typeof load>>} */ { usage, known, everyone }) => [
      contact && h("p", "row", "Only", linkToContact(known, contact), "·", h("a", { href: everyone }, "Show everyone")),
      charts(usage, known, Boolean(contact)),
    ]);
    const { trouble, refresh } = await live({ load, show, everyMs: POLL_MS, signal });
    picking.element.addEventListener("change", refresh, { signal });
    return [trouble, body];
  }

  const { picker, body } = await perAgent(context, draw);
  return [heading("Usage", "How much each contact asks, and what comes of it.", picker), picking.element, body];
}
