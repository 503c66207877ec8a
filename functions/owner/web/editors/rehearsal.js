// How recent proposals would have been decided, under the saved bar and under the edited one.

/** @import { Schemas } from "../wire.js" */
/** @import { BarDraft } from "./bar-form.js" */
import { path } from "../console/api.js";
import { isSame } from "../console/exact.js";
import { card } from "../console/page.js";
import { priceFirst } from "../console/terms.js";
import { h } from "../ui/dom.js";
import { redrawing } from "../ui/live.js";
import { badge, statusBadge } from "../ui/states.js";
import { count, label, when } from "../ui/text.js";
import { facts } from "../ui/values.js";
import { settingInWords } from "./saving.js";

/** @typedef {Schemas["Rehearsal"]} Rehearsal */

const ASSUMED =
  "Each one's latest terms are judged as a known contact's first offer, on the day that it came. " +
  "No date counts as taken, blocked or busy, and your written criteria count as met.";

/** @param {Rehearsal} proposal */
const differs = ({ before, after }) => !isSame(before, after);

/** @param {Record<string, unknown>} terms */
const termsInWords = (terms) =>
  Object.entries(priceFirst(terms))
    .map(([name, value]) => `${label(name)}: ${settingInWords(value)}`)
    .join(" · ")
    .split(/(\d{4}-\d\d-\d\d)/)
    .map((piece, at) => (at % 2 ? h("span", "unbroken", piece) : piece));

/** @param {Rehearsal["after"]} reply */
const decided = ({ outcome, counter }) =>
  h(
    "span",
    "row",
    outcome === "escalated" ? badge("Comes to you", "wait") : statusBadge(outcome),
    counter && h("span", "hint", termsInWords(counter)),
  );

/** @param {Rehearsal} proposal */
function row(proposal) {
  const { sessionId, contactName, kind, details, at, before, after } = proposal;
  const link = h("a", { href: path`#/sessions/${sessionId}` }, h("bdi", {}, contactName ?? "An erased contact"));
  const outcomes = differs(proposal)
    ? facts([
        ["Before", decided(before)],
        ["After", decided(after)],
      ])
    : decided(after);
  return h(
    "li",
    "stack tight",
    h("p", {}, link, " ", h("span", "hint", `${label(kind)}, `, when(at))),
    h("p", "hint", termsInWords(details)),
    outcomes,
  );
}

/** @param {BarDraft} draft */
export function effectOf({ checked }) {
  const all = checked?.proposals ?? [];
  return all.length > 0 ? `${all.filter(differs).length} of ${count(all.length, "proposal")} would differ.` : "";
}

/** @param {BarDraft} draft */
export function rehearsal(draft) {
  const body = h("div", "stack");
  /** @param {string} title @param {Rehearsal[]} some */
  const list = (title, some) => some.length > 0 && [h("h3", {}, title), h("ul", "rows", some.map(row))];
  const show = redrawing(body, (/** @type {Rehearsal[] | string} */ all) => {
    if (typeof all === "string") return h("p", "quiet", all);
    const same = all.filter((proposal) => !differs(proposal));
    return [list("Decided differently", all.filter(differs)), list("Decided the same", same)];
  });
  draft.on("checked", () => {
    if (!draft.checked) show("They could not be loaded.");
    else if (draft.faults.length > 0) show("Mend what is marked in the form to see them.");
    else show(draft.checked.proposals.length > 0 ? draft.checked.proposals : "No proposal has come yet.");
  });
  return card("Recent proposals", h("p", "hint", ASSUMED), body);
}
