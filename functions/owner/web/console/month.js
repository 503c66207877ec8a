// A month of days to pick from.

/** @import { Hold } from "../wire.js" */
/** @import { Closing } from "./closed-dates.js" */
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { label } from "../ui/text.js";
import { closedKinds } from "./closed-dates.js";
import { daysAfter, daysFrom, spoken, today, utcDay } from "./days.js";

/** @type {Record<string, number>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };

/** @typedef {{holds: Hold[], busy: string[], closings: Closing[]}} Marks */

/** What keeps a day from being free, each as a class and in words. @param {Marks} marks @param {string} date */
function statesOf({ holds, busy, closings }, date) {
  const held = new Set(holds.filter((hold) => hold.date === date).map((hold) => hold.status));
  const states = [...held, ...(busy.includes(date) ? ["busy"] : [])].map((state) => [state, state]);
  const kinds = closedKinds(closings, date).map((kind) => label(kind).toLowerCase());
  if (kinds.length === 0) return states;
  const isWhole = kinds.length === closings.length;
  return [...states, isWhole ? ["closed", "closed"] : ["part-closed", `closed for ${kinds.join(" and ")}`]];
}

/** @param {(date: string) => void} onPick */
export function monthGrid(onPick) {
  /** `cursor` is the one day that Tab stops at. Arrow keys reach the others. */
  let view = { marks: /** @type {Marks} */ ({ holds: [], busy: [], closings: [] }), from: "", to: "", cursor: "" };
  const title = h("h2", { "aria-live": "polite" });
  const grid = h("div", { class: "month", role: "group", "aria-label": "Days" });

  /** @param {string} date */
  function day(date) {
    const { marks, from, to, cursor } = view;
    const states = date < today() ? [] : statesOf(marks, date);
    return button(Number(date.slice(8)), () => onPick(date), {
      class: states.map(([name]) => name).join(" "),
      disabled: date < today(),
      tabindex: date === cursor ? 0 : -1,
      "aria-label": [spoken(date, { dateStyle: "full" }), ...states.map(([, words]) => words)].join(", "),
      "aria-pressed": String(from !== "" && from <= date && date <= (to || from)),
      "aria-current": date === today() && "date",
    });
  }

  const first = () => `${view.cursor.slice(0, 8)}01`;
  const drawTitle = redrawing(title, (/** @type {string} */ date) => spoken(date, { month: "long", year: "numeric" }));
  const drawGrid = redrawing(grid, () => {
    const sinceMonday = (new Date(first()).getUTCDay() + 6) % 7;
    const names = daysFrom(daysAfter(first(), -sinceMonday), 7).map((one) =>
      h("span", { "aria-hidden": "true" }, spoken(one, { weekday: "short" })),
    );
    const days = daysFrom(first(), 31)
      .filter((one) => one.startsWith(first().slice(0, 8)))
      .map(day);
    days[0].style.gridColumnStart = String(sinceMonday + 1);
    return [names, days];
  });

  /** @param {Partial<typeof view>} changes */
  function update(changes) {
    view = { ...view, ...changes };
    if (view.cursor < today()) view.cursor = today();
    const hadFocus = grid.contains(document.activeElement);
    drawTitle(first());
    drawGrid([view, today()]);
    if (hadFocus) grid.querySelectorAll("button")[Number(view.cursor.slice(8)) - 1].focus({ preventScroll: true });
  }

  /** @param {string} sign @param {string} name @param {number} months */
  function turner(sign, name, months) {
    const turn = () => {
      const [year, month] = view.cursor.split("-").map(Number);
      update({ cursor: utcDay(Date.UTC(year, month - 1 + months)) });
    };
    return button(sign, turn, { "aria-label": name, class: "square" });
  }

  grid.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    update({ cursor: daysAfter(view.cursor, ARROWS[event.key]) });
  });
  const turners = h("div", "row", turner("‹", "Previous month", -1), turner("›", "Next month", 1));
  return {
    element: h("div", { class: "stack", "data-repeatable": true }, h("div", "spread middle", title, turners), grid),
    update,
  };
}

/** Names only the marks that this agent can have. @param {Marks} marks */
export function legend({ busy, closings }) {
  const closes = closings.some(({ from, to, except }) => from || to || except.length > 0);
  return [
    h("span", "accepted", "Accepted"),
    h("span", "blocked", "Blocked"),
    busy.length > 0 && h("span", "busy", "Busy in your calendar"),
    closes && h("span", "closed", "Closed by the bar"),
    closes && closings.length > 1 && h("span", "part-closed", "Closed for some kinds"),
  ];
}
