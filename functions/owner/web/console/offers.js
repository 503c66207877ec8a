// What the peers' cards offer. Reading them can be slow, so no page waits for it.

/** @import { Schemas } from "../wire.js" */
import { fill, h, newId } from "../ui/dom.js";
import { field, input } from "../ui/forms.js";
import { live } from "../ui/live.js";
import { explain } from "../ui/states.js";
import { prose } from "../ui/text.js";
import { facts } from "../ui/values.js";
import { all } from "./api.js";

/** @typedef {Schemas["PeerCapabilities"]} Offer */

const RETRY_MS = 30_000;

/** @param {Offer} offer @returns {[string, import("../ui/dom.js").Child]} */
const line = ({ peer, capabilities, problem }) => [
  peer,
  problem ? prose(`Its card could not be read. ${explain(problem)}`) : capabilities.join(", ") || "Nothing",
];

/** Each peer's capabilities, once they have come. @param {AbortSignal} signal @param {(offers: Offer[]) => void} [onRead] */
export function offerList(signal, onRead) {
  const list = h("div", { class: "offers", tabindex: 0 }, h("p", "hint", "Reading the peers' cards…"));
  live({
    load: () => all("capabilities"),
    show(/** @type {Offer[]} */ offers) {
      fill(list, facts(offers.map(line)));
      onRead?.(offers);
    },
    everyMs: RETRY_MS,
    signal,
    isFinal: (offers) => offers.every(({ problem }) => !problem),
  }).catch((error) => fill(list, h("p", "hint", `The peers' cards could not be read. ${explain(error)}`)));
  return list;
}

/** The server does not mind how a name's words are joined, or their case. @param {string} name */
const letters = (name) =>
  name
    .normalize("NFKD")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();

/**
 * A box that suggests capabilities, and lists them when what is typed fits none. It refuses nothing, as a card may change.
 * @param {string} name @param {string} hint @param {AbortSignal} signal
 */
export function capabilityField(name, hint, signal) {
  const suggestions = h("datalist", { id: newId() });
  const box = input(name, { autocapitalize: "none", spellcheck: "false", list: suggestions.id });
  const doubt = h("p", { class: "note wait panel", role: "status" });
  const fold = h("details", {}, h("summary", {}, "What the peers offer"));

  function compare() {
    const names = [...suggestions.options].map(({ value }) => letters(value));
    const isUnknown = names.length > 0 && !names.some((one) => one.startsWith(letters(box.value)));
    doubt.textContent = isUnknown ? "No peer offers that. Choose from those below." : "";
    fold.open ||= isUnknown;
  }

  /** @param {Offer[]} offers */
  function suggest(offers) {
    const names = [...new Set(offers.flatMap(({ capabilities }) => capabilities))].sort();
    fill(
      suggestions,
      names.map((value) => h("option", { value })),
    );
    compare();
  }

  box.addEventListener("input", compare);
  fold.append(offerList(signal, suggest));
  return { box, element: h("div", "stack tight", field("Capability", box, hint), suggestions, doubt), offers: fold };
}
