// Where a flow mentions its inputs and its steps' results: in `{{…}}`, in a condition's paths and in an expression.

/** @import { Schemas } from "../wire.js" */
import { isTable } from "../console/exact.js";

/** @typedef {Schemas["Flow"]} Flow */
/** @typedef {Schemas["Step"]} Step */
/** @typedef {(path: string, isInExpression: boolean) => string} Change */

const MENTION = /\{\{(.*?)\}\}/gs;
/** A CEL string, which is passed over, or a name with its fields, which is not itself a field or a function. */
const IN_EXPRESSION =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?![\w"']|\s*\()/g;
const KEYWORDS = ["in", "true", "false", "null"];

/** @param {string} path */
export const rootOf = (path) => path.split(".")[0];

/** The path, if the value is one mention and nothing else. @param {unknown} value */
export const onlyMention = (value) =>
  typeof value === "string" ? value.match(/^\{\{((?:(?!\}\}).)*)\}\}$/s)?.[1].trim() : undefined;

/** @param {any} value @param {Change} change @returns {any} */
function inTemplate(value, change) {
  if (Array.isArray(value)) return value.map((item) => inTemplate(item, change));
  if (isTable(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, inTemplate(inner, change)]));
  }
  if (typeof value !== "string") return value;
  return value.replace(MENTION, (whole, inside) => {
    const changed = change(inside.trim(), false);
    return changed === inside.trim() ? whole : `{{${changed}}}`;
  });
}

/** @param {Step["when"]} when @param {Change} change */
function inCondition(when, change) {
  if (typeof when !== "string") {
    return Object.fromEntries(Object.entries(when).map(([path, value]) => [change(path, false), value]));
  }
  return when.replace(IN_EXPRESSION, (whole, path) => (path && !KEYWORDS.includes(path) ? change(path, true) : whole));
}

/** @param {Step} step @param {Change} change */
const inStep = (step, change) => ({
  prompt: inTemplate(step.prompt, change),
  arguments: inTemplate(step.arguments, change),
  when: inCondition(step.when, change),
});

/** What a step, or a reply, mentions. @param {Step | string | null} user */
function mentionsIn(user) {
  /** @type {{path: string, isInExpression: boolean}[]} */
  const found = [];
  /** @type {Change} */
  const note = (path, isInExpression) => {
    found.push({ path, isInExpression });
    return path;
  };
  if (user && typeof user === "object") inStep(user, note);
  else inTemplate(user, note);
  return found;
}

/** @param {Flow} flow */
export const allMentions = (flow) => [...flow.steps, flow.reply].flatMap(mentionsIn);

/** The steps that a step or a reply uses, and `input`. @param {Step | string | null} user */
export const usesOf = (user) => [...new Set(mentionsIn(user).map(({ path }) => rootOf(path)))];

/** @param {string} path @param {string} start */
const isUnder = (path, start) => path === start || path.startsWith(`${start}.`);

/** Makes each mention of `from` one of `to`. Each is a step's id or `input.NAME`. @param {Flow} flow @param {string} from @param {string} to */
export function carryMentions(flow, from, to) {
  /** @type {Change} */
  const change = (path) => (isUnder(path, from) ? to + path.slice(from.length) : path);
  for (const step of flow.steps) Object.assign(step, inStep(step, change));
  flow.reply = inTemplate(flow.reply, change);
}

/** Why the value at `path` cannot be given this name, if it cannot. @param {Flow} flow @param {string} path @param {string} name @param {string[]} taken */
export function whyNotNamed(flow, path, name, taken) {
  if (!/^[\w-]{1,64}$/.test(name)) return "Use letters, digits, `-` and `_`.";
  if (taken.includes(name)) return "That name is taken.";
  const isInExpression = allMentions(flow).some((one) => one.isInExpression && isUnder(one.path, path));
  const isReadable = /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.includes(name);
  return isInExpression && !isReadable ? "An expression uses this value, and could not read that name." : "";
}

/** `wanted`, with a number after it if that is taken. @param {string} wanted @param {string[]} taken */
export function freeName(wanted, taken) {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = wanted + number;
  return name;
}
