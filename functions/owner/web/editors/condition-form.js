// When a step is taken: always, if earlier values are as given, or if an expression holds.

/** @import { Bench } from "./flow-parts.js" */
/** @import { Step } from "./mentions.js" */
import { h } from "../ui/dom.js";
import { input, select } from "../ui/forms.js";
import { asText } from "../ui/values.js";
import { changing, controlsOf, placeOf } from "./controls.js";
import { optionsOf, wordsSetting } from "./flow-parts.js";

/** @typedef {{path: string, value: unknown, isTyped?: boolean}} Row */

const MODES = [
  ["always", "Always"],
  ["equal", "If values match"],
  ["expression", "If an expression holds"],
];
const EXPRESSION_HINT = "In CEL, such as `input.amount >= 50`. One that cannot be worked out stops the run.";

/** @param {Bench} bench @param {Step} step @param {string} at @param {string[]} paths */
export function conditionForm({ draft }, step, at, paths) {
  const { setting, action } = controlsOf(draft);
  const { when } = step;
  let expression = typeof when === "string" ? when : "";
  /** @type {Row[]} */
  let rows = typeof when === "string" ? [] : Object.entries(when).map(([path, value]) => ({ path, value }));
  let mode = typeof when === "string" ? "expression" : rows.length > 0 ? "equal" : "always";

  /** @param {Row} [own] */
  const unused = (own) => paths.filter((path) => rows.every((row) => row === own || row.path !== path));
  /** @param {string} path */
  const choicesOf = (path) => draft.now.steps.find(({ id }) => id === path)?.choices ?? [];
  /** @param {string} path @returns {Row} */
  const rowFor = (path) => ({ path, value: choicesOf(path)[0] ?? "", isTyped: path === "" });

  function set() {
    const wanted = mode === "equal" ? rows.map(({ path, value }) => [path, value]) : [];
    step.when = mode === "expression" ? expression : Object.fromEntries(wanted);
  }

  /** @param {Row} row @param {number} place @param {() => void} again */
  function rowForm(row, place, again) {
    const name = `${at}.condition.${place}`;
    /** @param {Partial<Row>} changes */
    const change = (changes) => {
      Object.assign(row, changes);
      set();
    };
    const known = [...new Set([...unused(row), ...(row.isTyped ? [] : [row.path])])];
    const list = select(`${name}.source`, [...optionsOf(known), ["", "Another field"]]);
    const source = setting("Value", list, row.isTyped ? "" : row.path, (path) => {
      change(path ? rowFor(path) : { isTyped: true });
      again();
    });
    const typedPath =
      row.isTyped &&
      setting("Field", input(`${name}.path`), row.path, (path) => change({ path: path.trim() }), "As `step.field`.");
    const choices = choicesOf(row.path);
    const options = [...new Set([...choices, asText(row.value)])].map((choice) => [choice, choice]);
    const box = choices.length > 0 ? select(`${name}.value`, options) : input(`${name}.value`);
    const remove = () => {
      rows = rows.filter((other) => other !== row);
      if (rows.length === 0) mode = "always";
      set();
      again();
    };
    const wanted = setting("Must be", box, asText(row.value), (value) => change({ value }));
    const removing = action("Remove", `${name}.remove`, remove, `Remove condition ${place + 1}`);
    return h("div", "inset stack tight", source, typedPath, h("div", "pair", wanted, removing));
  }

  /** @param {(name?: string) => void} again */
  function details(again) {
    if (mode === "always") return false;
    if (mode === "equal") {
      const add = () => {
        rows.push(rowFor(unused()[0] ?? ""));
        set();
        again(`${at}.condition.${rows.length - 1}.source`);
      };
      const adding = h("div", "actions", action("Add a condition", `${at}.condition.add`, add));
      return [rows.map((row, place) => rowForm(row, place, again)), adding];
    }
    /** @param {string} text */
    const write = (text) => {
      expression = text;
      set();
    };
    const about = { label: "Expression", path: `${at}.when`, text: expression, set: write, hint: EXPRESSION_HINT };
    return wordsSetting(draft, paths, { ...about, isExpression: true });
  }

  return changing((again) => {
    const list = setting("Take this step", select(`${at}.mode`, MODES), mode, (chosen) => {
      mode = chosen;
      if (mode === "equal" && rows.length === 0) rows.push(rowFor(paths.at(-1) ?? ""));
      set();
      again();
    });
    const element = h("div", "stack", list, details(again));
    return mode === "equal" ? placeOf(`${at}.when`, element) : element;
  });
}
