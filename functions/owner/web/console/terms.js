// A proposal's terms: how they are shown, and the boxes in which a person changes them.

/** @import { Fields } from "../wire.js" */
import { h } from "../ui/dom.js";
import { field, input, select } from "../ui/forms.js";
import { label } from "../ui/text.js";
import { asText, data, facts, inWords } from "../ui/values.js";

const YES_OR_NO = [
  ["true", "Yes"],
  ["false", "No"],
  ["", "Leave it out"],
];

/** The price leads, with its currency beside it. @param {Fields} terms */
export function priceFirst(terms) {
  const name = ["fee", "amount", "compensation"].find((name) => typeof terms[name] === "number");
  if (!name || typeof terms.currency !== "string") return terms;
  const { [name]: price, currency, ...others } = terms;
  return { [name]: `${Number(price).toLocaleString("en", { maximumFractionDigits: 20 })} ${currency}`, ...others };
}

/** @param {Fields} terms */
export const termList = (terms) => data(priceFirst(terms));

/** The names of the terms: amounts, then dates, and then the rest. @param {Fields} terms */
export function byImportance(terms) {
  /** @param {string} name */
  const rank = (name) => (typeof terms[name] === "number" ? 0 : name.endsWith("date") ? 1 : 2);
  return Object.keys(terms).sort((a, b) => rank(a) - rank(b));
}

/**
 * What to send for a changed term. It is the text as typed, so that the server alone reads amounts and dates.
 * Only a list, an object or a boolean keeps its type, where it can.
 * @param {string} text @param {unknown} before
 */
function typedTerm(text, before) {
  if (typeof before !== "object" && typeof before !== "boolean") return text;
  try {
    const value = JSON.parse(text);
    return typeof value === typeof before ? value : text;
  } catch {
    return text;
  }
}

/** The whole deal that a counter offers, with its changes marked. @param {Fields} offered @param {Fields} deal */
export function counterSummary(offered, deal) {
  const [before, after] = [offered, deal].map((terms) => new Map(Object.entries(terms)));
  /** @param {string} name */
  function shown(name) {
    const [was, is] = [before.get(name), after.get(name)];
    if (asText(was) === asText(is)) return data(is);
    const change = h("span", "unbroken", was === undefined ? "(added)" : `(was ${inWords(was)})`);
    return [h("b", {}, inWords(is ?? "Removed")), " ", change];
  }
  return facts(Object.keys({ ...offered, ...deal }).map((name) => [label(name), shown(name)]));
}

/**
 * A box for each term, and a way to read the terms that have been changed in them.
 * @param {Fields} offered @param {boolean} [areRequired] Then each is read, whether or not it has been changed.
 */
export function termBoxes(offered, areRequired = false) {
  const boxes = byImportance(offered).map((name) => {
    const [before, path] = [offered[name], `terms.${name}`];
    const box =
      typeof before === "boolean"
        ? select(path, YES_OR_NO, String(before))
        : input(path, { value: asText(before), inputmode: typeof before === "number" && "decimal" });
    box.required = areRequired;
    // Read back, because an input drops line breaks.
    return { name, before, box, shown: box.value };
  });
  const fields = boxes.map(({ name, box }) => field(label(name), box));
  return {
    element: h("div", "columns", fields),
    /** @returns {Fields} */
    changes() {
      const changed = boxes.filter(({ box, shown }) => areRequired || box.value !== shown);
      return Object.fromEntries(changed.map(({ name, before, box }) => [name, typedTerm(box.value, before)]));
    },
  };
}
