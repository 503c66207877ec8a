// Draws values that Ajv accepts. It also shrinks one that fails, for the report.

import { createHash } from "node:crypto";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { isObject } from "./dialect.js";

const ATTEMPTS_PER_VALUE = 20;
/** The share of optional fields that each attempt fills, in turn. The first is full, so that one value covers them all. */
const DENSITIES = [1, 0.5, 0.8, 0.2];
/** Values that a cleaner or an encoder is likely to alter, and that a generator seldom proposes. */
const AWKWARD = [
  ...[null, null, null, false, 0, 7, -1, 2.5, Number.MAX_SAFE_INTEGER],
  ...["", "7", "007", " 7 ", "1.50", "True", "false", "null", "8 May 2030", '{"a":1}', "a&b=c+d %2F,é😀\n"],
  ...[[], ["7", 7], [null], {}, { "a.b/c~d": "7" }, { key: null }],
];

const ajv = addFormats(new Ajv({ strict: false, logger: false, unicodeRegExp: false, validateSchema: false }));

export const validatorOf = (schema) => ajv.compile(schema);

/** Returns a function that gives whole numbers below its argument, in an order that depends only on `seed`. */
export function seededRandom(seed) {
  let drawn = 0;
  return (limit) => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit;
}

/** The path to `value` and to everything in it, parents first. */
function pathsIn(value) {
  const children = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [[], ...children.flatMap(([key, child]) => pathsIn(child).map((path) => [key, ...path]))];
}

/** A copy of `value` with `replacement` at `path`. A replacement of `undefined` removes the field or item. */
function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement;
  const entries = Object.entries(value)
    .map(([name, child]) => [name, name === key ? replaced(child, rest, replacement) : child])
    .filter(([, child]) => child !== undefined);
  return isObject(value) ? Object.fromEntries(entries) : entries.map(([, item]) => item);
}

const valueAt = (value, path) => path.reduce((at, key) => at[key], value);

/** Tries an awkward value in place of half of the scalars, and now and then of a whole list or object. */
function mutate(original, accepts, random) {
  let value = original;
  // Children come first, so a path is still there when its turn comes.
  for (const path of pathsIn(original).reverse()) {
    if (random(pathsIn(valueAt(value, path)).length > 1 ? 12 : 2) > 0) continue;
    const mutated = replaced(value, path, AWKWARD[random(AWKWARD.length)]);
    if (accepts(mutated)) value = mutated;
  }
  return value;
}

/** Up to `count` different values that `accepts` takes. Each starts from `next`, and has some parts made awkward. */
export function draw(next, accepts, count, random) {
  const values = new Map();
  for (let attempt = 0; attempt < count * ATTEMPTS_PER_VALUE && values.size < count; attempt++) {
    const value = mutate(next(DENSITIES[attempt % DENSITIES.length]), accepts, random);
    if (accepts(value)) values.set(JSON.stringify(value), value);
  }
  return [...values.values()];
}

/** Removes fields and items from `value` for as long as it still `fails`. */
export async function shrink(value, fails) {
  let smallest = value;
  // A removal renumbers what follows it, so the paths are listed afresh and the same place is tried again.
  for (let index = 1; index < pathsIn(smallest).length; ) {
    const smaller = replaced(smallest, pathsIn(smallest)[index], undefined);
    if (await fails(smaller)) smallest = smaller;
    else index += 1;
  }
  return smallest;
}
