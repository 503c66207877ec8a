/** @import { People } from "../console/contacts.js" */
/** @import { Context } from "../console/page.js" */
/** @import { Schemas } from "../wire.js" */
import { setQuery } from "../console/address.js";
import { all, path } from "../console/api.js";
import { linkToContact, people } from "../console/contacts.js";
import { dayName, daysAfter, daysFrom, spanName, utcDay } from "../console/days.js";
import { heading, perAgent } from "../console/page.js";
import { h } from "../ui/dom.js";
import { button, field, input } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { capped } from "../ui/pieces.js";
import { empty } from "../ui/states.js";
import { count } from "../ui/text.js";

/** @typedef {Schemas["ApprovedDay"]} Approved One contact's writes on one day. */

const POLL_MS = 60_000;
const WEEK = 7;
const WRITES_SHOWN = 5;

/** @param {Approved["writes"][number]} write */
function writeRow({ sessionId, skill, at }) {
  const time = new Date(at).toLocaleTimeString(undefined, { timeStyle: "short", timeZone: "UTC" });
  const link = { href: path`#/sessions/${sessionId}`, class: "spread middle" };
  return h("li", {}, h("a", link, h("code", {}, skill), h("time", { datetime: at, class: "hint fixed" }, time)));
}

/** @param {Approved[]} day @param {People} known */
function dayCard(day, known) {
  const rows = day
    .toSorted((a, b) => b.writes.length - a.writes.length)
    .map(({ contact, writes }) => {
      const list = capped(writes.toReversed(), WRITES_SHOWN, (some) => h("ul", "writes", some.map(writeRow)));
      return h("li", "stack tight", h("h3", {}, linkToContact(known, contact)), list);
    });
  const sum = count(day.flatMap(({ writes }) => writes).length, "write");
  const title = h("div", "spread middle", h("h2", {}, dayName(day[0].day)), h("p", "hint fixed", sum));
  return h("section", "card stack", title, h("ul", "rows", rows));
}

/** @param {string} agent @param {string} last */
async function readWeek(agent, last) {
  const first = daysAfter(last, 1 - WEEK);
  const reads = daysFrom(first, WEEK).map((day) => all(path`agents/${agent}/approvals?day=${day}`));
  /** @type {Approved[][]} */
  const days = (await Promise.all(reads)).filter((day) => day.length > 0).reverse();
  const ids = days.flat().map(({ contact }) => contact);
  return { span: spanName(first, last), days, known: await people(agent, ids) };
}

/** @param {Awaited<ReturnType<typeof readWeek>>} week */
function drawWeek({ span, days, known }) {
  const help = `${span}. A rule in the agent's file can let a write run with no person.`;
  if (days.length === 0) return empty("Nothing ran under a standing approval", help);
  return days.map((day) => dayCard(day, known));
}

/** @param {URLSearchParams} query */
function weekPicker(query) {
  const today = () => utcDay(Date.now());
  const box = input("day", { type: "date", min: "2020-01-01", max: "2099-12-31", value: query.get("day") });
  const chosen = () => (box.value && box.validity.valid && box.value < today() ? box.value : today());
  box.value = chosen();
  /** @param {string} sign @param {string} name @param {number} days */
  function turner(sign, name, days) {
    const turn = () => {
      box.value = [daysAfter(chosen(), days), today()].sort()[0];
      box.dispatchEvent(new Event("change"));
    };
    return button(sign, turn, { "aria-label": name, class: "square" });
  }
  const turners = [turner("‹", "Earlier week", -WEEK), turner("›", "Later week", WEEK)];
  const element = h("div", { class: "beside", "data-repeatable": true }, field("Week ending", box), turners);
  return { element, box, chosen, query: () => ({ day: chosen() === today() ? undefined : chosen() }) };
}

/** @param {Context} context */
export async function render(context) {
  const week = weekPicker(context.query);
  const { picker, body } = await perAgent(context, async (agent, signal) => {
    const list = h("div", "stack wide");
    function load() {
      if (!signal.aborted) setQuery({ agent, ...week.query() });
      return readWeek(agent, week.chosen());
    }
    const { trouble, refresh } = await live({ load, show: redrawing(list, drawWeek), everyMs: POLL_MS, signal });
    week.box.addEventListener("change", refresh, { signal });
    return [trouble, list];
  });
  return [
    heading("Approvals", "Writes that ran with no person, under a standing approval.", picker),
    week.element,
    body,
    h("p", "hint", "Days and times are in UTC, as the daily limits are. Each day is kept for 90 days."),
  ];
}
