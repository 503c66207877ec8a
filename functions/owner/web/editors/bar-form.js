// The bar's settings as a form. Amounts, dates and allowed values go to the server as they were typed.

/** @import { Schemas } from "../wire.js" */
/** @import { Draft, Fault } from "./draft.js" */
import { card } from "../console/page.js";
import { h } from "../ui/dom.js";
import { button, check, input, select, textarea, toggle } from "../ui/forms.js";
import { label } from "../ui/text.js";
import { asText, folded } from "../ui/values.js";
import { changing, controlsOf, group, lines, placeOf } from "./controls.js";

/** @typedef {Schemas["Bar"]} Bar */
/** @typedef {Draft<Bar, Schemas["BarCheck"]>} BarDraft */

/** Each archetype's price term and date term. */
const TERMS = { candidate: ["compensation", "start_date"], talent: ["fee", "date"], business: ["amount", "date"] };
const MAX_COUNT = 65_535;
const SIDES = [
  ["floor", "Selling: more is better"],
  ["ceiling", "Buying: less is better"],
];

/** @type {Record<string, string>} The labels that are not their setting's own name. */
const NAMES = {
  from: "First open date",
  to: "Last open date",
  except: "Closed dates",
  per_day: "Most per date",
  per_contact: "Most per contact",
  days_ahead: "Most days ahead",
  bar: "Your criteria",
  window_days: "Window",
  expires_days: "Wait for a caller",
};
const COUNTS = ["per_day", "per_contact", "days_ahead"];

/** Such as "Booking: Floor". @param {string} field */
export function nameOf(field) {
  const [first, kind, part, name = part] = field.split(".");
  if (first !== "kinds" || !kind) return NAMES[first] ?? label(first);
  if (!name) return label(kind);
  return `${label(kind)}: ${part === "allow" ? `Allowed ${label(name).toLowerCase()}` : (NAMES[name] ?? label(name))}`;
}

/** @param {any} whole @param {string[]} names */
const at = (whole, names) => names.reduce((inner, name) => inner?.[name], whole);

/** A count that could not be read is held as its text. @param {Bar} bar @returns {Fault[]} */
export function misfits(bar) {
  const ofKinds = Object.keys(bar.kinds).flatMap((kind) => COUNTS.map((name) => `kinds.${kind}.dates.${name}`));
  const remedy = `give a whole number from 1 to ${MAX_COUNT.toLocaleString("en")}`;
  return ["window_days", "expires_days", ...ofKinds]
    .filter((path) => typeof at(bar, path.split(".")) === "string")
    .map((path) => ({ field: `now.${path}`, problem: "this is not a count", remedy }));
}

/** @param {string} text */
function asCount(text) {
  const number = /^(\d+|\d{1,2}[, ]\d{3})$/.test(text) ? Number(text.replace(/\D/, "")) : 0;
  return number >= 1 && number <= MAX_COUNT ? number : text;
}

/** @param {BarDraft} draft @param {boolean} hasModel @param {() => void} showEffect Goes to the recent proposals. */
export function barForm(draft, hasModel, showEffect) {
  const { bound, setting } = controlsOf(draft);
  const [priceTerm, dateTerm] = TERMS[draft.now.archetype];
  /** @param {unknown} value */
  const shown = (value) => [value ?? []].flat().map(asText).join("\n");

  /** @param {string} path @param {HTMLInputElement | HTMLTextAreaElement} box @param {(text: string, was: any) => unknown} read @param {string} [hint] */
  function control(path, box, read, hint) {
    const names = path.split(".");
    const [name, was] = [names[names.length - 1], at(draft.was, names)];
    /** Typing the old text again is no change. @param {string} text */
    const set = (text) => {
      at(draft.now, names.slice(0, -1))[name] = text.trim() === shown(was).trim() ? was : read(text.trim(), was);
    };
    box.name = path;
    return setting(nameOf(path).replace(/^.*: /, ""), box, shown(at(draft.now, names)), set, hint);
  }
  /** @param {string} path @param {string} [hint] @param {null | ""} [none] What stands for an empty box. */
  const text = (path, hint, none = null) => control(path, input(""), (typed) => typed || none, hint);
  /** @param {string} path @param {string} hint @param {null | ""} [none] */
  const number = (path, hint, none = null) =>
    control(path, input("", { inputmode: "numeric" }), (typed) => (typed ? asCount(typed) : none), hint);

  /** @param {string} path @param {string} [hint] @param {[]} [none] */
  function list(path, hint, none) {
    /** @param {string} typed @param {unknown[]} [was] */
    const read = (typed, was = []) =>
      typed ? lines(typed).map((line) => was.find((value) => asText(value) === line) ?? line) : none;
    const rows = Math.min(8, (at(draft.now, path.split("."))?.length ?? 1) + 1);
    return control(path, textarea("", { rows }), read, hint);
  }

  /** @param {string} path @param {any} kind @param {() => void} again */
  function amounts(path, kind, again) {
    const side = (kind.price.ceiling ?? null) === null ? "floor" : "ceiling";
    /** @param {string} chosen */
    const turn = (chosen) => {
      Object.assign(kind.price, { [side]: null }, { [chosen]: kind.price[side] });
      again();
    };
    const limit = side === "floor" ? "The least that you would take." : "The most that you would pay.";
    return [
      text(`${path}.price.${side}`, `${limit} No caller is told it.`, ""),
      text(`${path}.price.ask`, "This always passes, and a counter names it.", ""),
      text(`${path}.price.margin`, `An offer this near the ${side} comes to you. If empty, 2% of it.`),
      control(`${path}.currency`, input(""), (typed) => typed.toUpperCase() || null, "Three letters, such as USD."),
      setting("You are", select(`${path}.side`, SIDES), side, turn),
    ];
  }

  /** @param {string} path @param {any} kind */
  function price(path, kind) {
    let setAside = { floor: "", ceiling: null, ask: "", margin: null };
    return changing((again) => {
      const isPriced = bound(toggle(`${path}.priced`, Boolean(kind.price)), () => {
        [setAside, kind.price] = kind.price ? [kind.price, null] : [setAside, setAside];
        again();
      });
      const fields = kind.price && h("div", "settings", amounts(path, kind, again));
      return [check(`Screen offers by their ${priceTerm}`, isPriced), fields];
    });
  }

  /** @param {string} path @param {string} kind */
  const dates = (path, kind) => [
    h(
      "div",
      "settings",
      text(`${path}.from`, "Such as 8 May 2030. If empty, today."),
      text(`${path}.to`, "If empty, there is no last date."),
      list(`${path}.except`, "One on each line. A caller is offered the nearest open date.", []),
      number(`${path}.per_day`, `Then the date is full. If empty, ${kind === "booking" ? "one" : "no limit"}.`),
      number(`${path}.per_contact`, "A contact who wants more dates comes to you. If empty, no limit."),
      number(`${path}.days_ahead`, "A date further off comes to you. If empty, no limit."),
    ),
  ];

  /** @param {string} path @param {string[]} terms @param {Bar["kinds"][string]["allow"]} allow */
  function allowed(path, terms, allow) {
    const limited = Object.keys(allow).filter((term) => allow[term]);
    const free = terms.filter((term) => ![priceTerm, dateTerm, ...limited].includes(term));
    /** @param {string[]} some */
    const boxes = (some) =>
      h(
        "div",
        "settings",
        some.map((term) => list(`${path}.${term}`)),
      );
    const help = h("p", "hint", "One on each line. Any other value is declined. An empty list allows them all.");
    const more = free.length > 0 && folded("Terms that take any value", boxes(free));
    return (
      (limited.length > 0 || more) && group("Allowed values", path, help, limited.length > 0 && boxes(limited), more)
    );
  }

  const kinds = Object.entries(draft.now.kinds).map(([name, kind]) => {
    const [path, terms] = [`kinds.${name}`, [...kind.required, ...kind.optional]];
    const parts = [
      kind.required.includes(priceTerm) && group("Price", `${path}.price`, price(path, kind)),
      terms.includes(dateTerm) && group("Dates", `${path}.dates`, dates(`${path}.dates`, name)),
      allowed(`${path}.allow`, terms, kind.allow),
    ];
    return placeOf(path, card(label(name), parts, button("See recent proposals", showEffect, "jump")));
  });
  const judge = hasModel
    ? "A model judges each proposal by these words. If it is unsure, the proposal comes to you."
    : "No model is set up to judge these words, so with any here, proposals come to you instead.";
  const general = card(
    "Every kind",
    control("bar", textarea("", { rows: 4 }), (typed) => typed || null, judge),
    h(
      "div",
      "settings",
      number("window_days", "In days. A contact's offers of one kind meet your limit once in this time.", ""),
      number("expires_days", "In days. Then a proposal that they have left closes.", ""),
    ),
  );
  return [kinds, general];
}
