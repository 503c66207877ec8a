// A session's chain in the ledger, entry by entry.

/** @import { Entry, Fields, Ledger, Told } from "../wire.js" */
import { h } from "../ui/dom.js";
import { badge, standing } from "../ui/states.js";
import { count, label, moment, prose, quote } from "../ui/text.js";
import { data, folded, isFields, json, parts } from "../ui/values.js";
import { termList } from "./terms.js";

/** @param {Fields} terms */
const readBack = (terms) =>
  Object.keys(terms).length > 0 && [h("p", "eyebrow", "Read from the words, and not yet proposed"), termList(terms)];

/** @param {string[]} names */
const missing = (names) => names.length > 0 && h("p", {}, `Missing: ${names.join(", ")}`);

/** @param {Told} told */
export const reply = (told) => [
  (told.text || told.nextStep) && h("p", "said", prose(told.text || told.nextStep || "")),
  parts(told.relayed?.message?.parts),
  told.readBack && readBack(told.readBack.terms),
  missing(told.readBack?.missing ?? told.missing ?? []),
  told.readBack && told.counter && h("p", "eyebrow", "The counter that still stands"),
  data(told.result) || termList(told.counter ?? told.terms ?? {}),
];

/** @param {Fields} body What was sent to the represent door. */
const proposal = ({ terms, message, ...rest }) => {
  const { sessionId: _session, requestId: _request, ...said } = rest;
  return [typeof message === "string" && quote(message), data(said), isFields(terms) ? termList(terms) : data(terms)];
};

/**
 * An entry's title, and a line about it. These two causes share their events with others, which would mislead.
 * @param {Entry} entry @returns {[string, string?]}
 */
function happening({ event, payload }) {
  const { standingApproval, rechecked } = /** @type {Fields} */ (payload ?? {});
  if (isFields(standingApproval)) {
    const rules = [standingApproval.rules].flat();
    const named = `${rules.length === 1 ? "Rule" : "Rules"} ${rules.join(", ")}`;
    return ["Write approved", `${named} of config revision ${standingApproval.revision} let it run with no person.`];
  }
  return rechecked ? ["Write held back", "It was checked again, and did not run."] : [label(event)];
}

/** @param {Entry} entry @param {string} contact */
function step(entry, contact) {
  const { actor, at, payload } = entry;
  const [title, about] = happening(entry);
  const who = { contact, user: "An owner", admin: "An admin key" }[actor.type] ?? "Postern";
  const told = payload?.reply;
  return h(
    "li",
    "stack tight",
    h("div", {}, h("h3", {}, title), h("p", "hint", h("bdi", {}, who), ` · ${moment(at)}`)),
    about && h("p", {}, about),
    payload === null && h("p", "quiet", "This entry is too large to show. An export of the ledger has all of it."),
    payload?.message?.parts?.map((part) => (part.text === undefined ? parts([part]) : quote(part.text))),
    isFields(payload?.request) && proposal(payload.request),
    data(payload?.answer),
    told &&
      h(
        "div",
        "inset stack tight",
        h("p", "spread middle", h("span", "eyebrow", "Reply"), standing(told)),
        reply(told),
        told.attribution === "standing_approval" && h("p", "hint", "Under a standing approval."),
      ),
    folded(`Entry ${entry.seq} · ${entry.hash.slice(0, 10)}`, json(entry)),
  );
}

/** @param {Ledger} ledger @param {string} contact */
export function timeline({ entries, verified, problem }, contact) {
  const verdict = verified
    ? h("p", "hint", `The chain has ${count(entries.length, "link")}, with no edit or gap.`)
    : h("p", { class: "note bad", role: "alert" }, prose(problem ?? "The chain does not verify."));
  return [
    h(
      "div",
      "spread middle",
      h("h2", {}, "Timeline"),
      verified ? badge("Verified", "good") : badge("Not verified", "bad"),
    ),
    verdict,
    h(
      "ol",
      "timeline",
      entries.map((entry) => step(entry, contact)),
    ),
  ];
}
