// Gives typed text the type that a tool's argument or a flow's input has.

/** @import { Schemas } from "../wire.js" */
/** @import { Fault } from "./draft.js" */
/** @import { Flow } from "./mentions.js" */
import { isTable, parseExact } from "../console/exact.js";
import { onlyMention } from "./mentions.js";

/** @type {Record<string, {name: string, fits: (value: unknown) => boolean}>} */
const TYPES = {
  string: { name: "Text", fits: (value) => typeof value === "string" },
  integer: { name: "A whole number", fits: (value) => /^-?\d+$/.test(JSON.stringify(value)) },
  number: { name: "A number", fits: (value) => /^-?\d/.test(JSON.stringify(value)) },
  boolean: { name: "Yes or no", fits: (value) => typeof value === "boolean" },
  array: { name: 'A list, such as ["a", "b"]', fits: Array.isArray },
  object: { name: 'Fields, such as {"size": 2}', fits: isTable },
};

/** The types that an input or an answer can have, as a list's options. */
export const PLAIN_TYPES = ["string", "integer", "number", "boolean"].map((type) => [type, TYPES[type].name]);

/** @param {unknown} type A JSON Schema `type`: a name, a list of names, or nothing. */
const typesIn = (type) => [type].flat().flatMap((name) => TYPES[String(name)] ?? []);

/** @param {unknown} type */
export const typeName = (type) =>
  typesIn(type)
    .map(({ name }) => name)
    .join(", or ");

/** The text itself is given back if it does not fit. @param {string} text @param {unknown} type @returns {unknown} */
export function literal(text, type) {
  const types = typesIn(type);
  if (types.includes(TYPES.string)) return text;
  const word = text.trim().toLowerCase();
  if (types.includes(TYPES.boolean) && /^(yes|no|true|false)$/.test(word)) return word === "yes" || word === "true";
  try {
    const value = parseExact(text);
    const fits = types.length > 0 ? types.some((one) => one.fits(value)) : value !== null;
    return fits ? value : text;
  } catch {
    return text;
  }
}

/** Text in an argument of another type. What the flow had already is let be. @param {Flow} now @param {Flow | null} was @param {Schemas["FlowsView"]} view @returns {Fault[]} */
export function misfits(now, was, { tools }) {
  return now.steps.flatMap((step, at) => {
    const wanted = tools.find(({ id }) => id === step.tools[0])?.arguments ?? [];
    return wanted.flatMap(({ name, type }) => {
      const [value, types] = [step.arguments[name], typesIn(type)];
      const isText = typeof value === "string" && onlyMention(value) === undefined;
      const isOld = was?.steps.some((old) => old.tools[0] === step.tools[0] && old.arguments[name] === value);
      if (!isText || isOld || types.length === 0 || types.includes(TYPES.string)) return [];
      const remedy = `give ${typeName(type).toLowerCase()}`;
      return { field: `now.steps.${at}.arguments.${name}`, problem: "this does not fit the tool", remedy };
    });
  });
}
