/** @import { Context } from "../console/page.js" */
/** @import { Agent, Hold, ImportedCalendar } from "../wire.js" */
import { all, owner, path } from "../console/api.js";
import { barCard, closingsOf, importedCard } from "../console/closed-dates.js";
import { today } from "../console/days.js";
import { blockRange, holdList, readHolds, releaseRange } from "../console/holds.js";
import { legend, monthGrid } from "../console/month.js";
import { card, heading, isSure, perAgent, toast } from "../console/page.js";
import { fill, h } from "../ui/dom.js";
import { button, copyable, field, form, input, submit } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { explain } from "../ui/states.js";
import { prose } from "../ui/text.js";
import { keeping } from "../ui/typed.js";

const POLL_MS = 15_000;

/** @param {string} agent */
function feed(agent) {
  const route = path`agents/${agent}/calendar-feed`;
  const shown = h("div", "panel");
  const consequence = "Any address that was made before stops working, and calendars that follow it stop updating.";
  const make = async () => {
    if (!(await isSure("Make a new address?", consequence, "Make it"))) return;
    const { url } = await owner("POST", route, {});
    fill(shown, copyable("Feed address", url, "It is shown once. Anyone who has it can read these dates."));
  };
  const end = async () => {
    if (!(await isSure("End the feed?", consequence, "End it"))) return;
    await owner("DELETE", route);
    fill(shown);
    toast("The feed has ended.");
  };
  return card(
    "Feed",
    h("p", "quiet", "Follow these dates from your own calendar, at a private iCal address."),
    h("div", "actions even", button("New address", make), button("End the feed", end)),
    shown,
  );
}

/** A month and a form that choose one range of days between them. @param {string} agent @param {() => unknown} refresh */
function rangePicker(agent, refresh) {
  const from = input("from", { type: "date", required: true, min: today(), max: "9999-01-01" });
  const to = input("to", { type: "date", min: today(), max: "9999-01-01" });
  const warnings = h("div", "panel stack tight");
  const month = monthGrid((date) => {
    const endsRange = from.value !== "" && to.value === "" && date > from.value;
    [from.value, to.value] = endsRange ? [from.value, date] : [date, ""];
    for (const box of [from, to]) box.dispatchEvent(new Event("input", { bubbles: true }));
  });
  /** @param {HTMLInputElement} box The month turns to its day. */
  const mark = (box) =>
    month.update({ from: from.value, to: to.value, ...(box.value && box.validity.valid && { cursor: box.value }) });

  /** @param {string[]} warned */
  function finish(warned = []) {
    from.form?.reset();
    mark(from);
    const notes = warned.map((warning) => h("p", { class: "note wait", role: "alert" }, prose(explain(warning))));
    fill(warnings, notes);
    return refresh();
  }
  const release = async () => {
    if (!from.reportValidity() || !to.reportValidity()) return;
    if (await releaseRange(agent, from.value, to.value || from.value)) await finish();
  };
  const choosing = form(
    async ({ note }) => {
      const changed = await blockRange(agent, from.value, to.value || from.value, note.trim());
      if (changed) await finish(changed.flatMap(({ warning }) => warning ?? []));
    },
    h("div", "columns", field("First day", from), field("Last day (optional)", to)),
    field("Note (optional)", input("note", { maxlength: 500 })),
    h("div", "actions", submit("Block"), button("Release these days", release)),
  );
  keeping(`calendar.${agent}`, choosing);
  for (const box of [from, to]) box.addEventListener("input", () => mark(box));
  mark(from);
  return { month, choosing, warnings };
}

/** @param {string} id @param {AbortSignal} signal */
async function calendar(id, signal) {
  const { month, choosing, warnings } = rangePicker(id, () => refresh());
  const [key, held, imported, bar] = [h("p", "legend hint"), h("div", "stack"), h("div", "panel"), h("div", "panel")];
  const onRelease = () => {
    fill(warnings);
    return refresh();
  };
  const drawHeld = redrawing(held, (/** @type {Hold[]} */ holds) => holdList(id, holds, onRelease));
  const [drawKey, drawImported, drawBar] = [
    redrawing(key, legend),
    redrawing(imported, importedCard),
    redrawing(bar, barCard),
  ];

  /** @param {[Hold[], ImportedCalendar[], Agent]} loaded */
  function show([holds, calendars, agent]) {
    const marks = { holds, busy: calendars.flatMap(({ busy }) => busy), closings: closingsOf(agent) };
    month.update({ marks });
    drawKey(marks);
    drawHeld(holds);
    drawImported(calendars);
    drawBar(agent);
  }
  const load = () => Promise.all([readHolds(id), all(path`agents/${id}/calendars`), owner("GET", path`agents/${id}`)]);
  const { trouble, refresh } = await live({ load, show, everyMs: POLL_MS, signal });
  const picking = h("section", "card stack", month.element, key, choosing, warnings);
  const lists = h("div", "stack wide", imported, card("Held dates", held), bar, feed(id));
  return [trouble, h("div", "halves", picking, lists)];
}

/** @param {Context} context */
export async function render(context) {
  const { picker, body } = await perAgent(context, calendar);
  return [heading("Calendar", "Dates that are taken, or kept free.", picker), body];
}
