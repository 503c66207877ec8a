// Proposes values for a schema from dialect.js. It may be wrong, since only what Ajv accepts is used.
//
// json-schema-faker gives the scalars. It is not used for the rest, as it leaves maps empty and often misses an `allOf`.

import { generateSync } from "json-schema-faker";
import { targetOf } from "./corpus.js";
import { isObject } from "./dialect.js";

/** From this depth on only what is required is filled, which keeps a value of a recursive schema small. */
const FULL_DEPTH = 3;
/** Some schemas require themselves, and allow no finite value. */
const MAX_DEPTH = 8;
const SCALAR_KEYWORDS = /^(format|pattern|multipleOf|(exclusiveM|m)(in|ax)imum|(min|max)Length)$/;
const MAP_KEYS = ["id", "a.b/c~d", "7", "é &="];

/** JavaScript cannot say whether a larger number is meant as an integer or a double, and Postern refuses the double. */
const isInexact = (value) => typeof value === "number" && !(Math.abs(value) < 2 ** 53);

/** `density` is the share of optional fields to fill. */
export function propose(root, random, density = 1) {
  const pick = (choices) => choices[random(choices.length)];

  /** The schemas that one value must meet, with one choice taken from each `anyOf`, `oneOf` and `if`. */
  function partsOf(schema, found) {
    if (!isObject(schema) || found.has(schema)) return;
    found.add(schema);
    const branches = schema.if && [{ allOf: [schema.if, schema.then] }, schema.else];
    const chosen = [schema.anyOf, schema.oneOf, branches].filter(Boolean).map(pick);
    const target = schema.$ref && targetOf(root, schema.$ref);
    for (const member of [target, ...(schema.allOf ?? []), ...chosen]) partsOf(member, found);
  }

  function object(all, depth) {
    const required = all("required").flat();
    const named = all("properties").flatMap(Object.keys);
    const maps = all("additionalProperties");
    const isMap = maps.length > 0 ? !maps.includes(false) : named.length === 0;
    const keyNames = all("propertyNames");
    const key = () => (keyNames.length > 0 ? value(keyNames, depth) : pick(MAP_KEYS));
    const optional = [...named, ...(isMap ? [key(), key()] : [])];
    const names = new Set([...required, ...optional.filter(() => depth < FULL_DEPTH && random(100) < density * 100)]);
    const schemasOf = (name) => (named.includes(name) ? all("properties").map((fields) => fields[name]) : maps);
    return Object.fromEntries([...names].map((name) => [name, value(schemasOf(name), depth + 1)]));
  }

  function list(all, depth) {
    const [prefix = []] = all("prefixItems");
    const wanted = Math.max(depth <= FULL_DEPTH ? 1 + random(2) : 0, ...all("minItems"));
    // A list counts as half a level, or the objects in it would mostly be bare.
    const item = (_, index) => value(prefix[index] ? [prefix[index]] : all("items"), depth + 0.5);
    return Array.from({ length: Math.min(wanted, ...all("maxItems")) }, item);
  }

  function value(schemas, depth) {
    if (depth > MAX_DEPTH) return null;
    const found = new Set();
    for (const schema of schemas) partsOf(schema, found);
    const all = (keyword) => [...found].filter((part) => keyword in part).map((part) => part[keyword]);
    if (all("const").length > 0) return all("const")[0];
    if (all("enum").length > 0) return pick(all("enum")[0]) ?? null;
    const implied = all("properties").length > 0 ? "object" : pick(["string", "integer", "boolean", "object", "array"]);
    const type = pick([all("type")[0] ?? implied].flat());
    if (type === "object") return object(all, depth);
    if (type === "array") return list(all, depth);
    const bounds = [...found].flatMap(Object.entries).filter(([keyword]) => SCALAR_KEYWORDS.test(keyword));
    const scalar = generateSync({ ...Object.fromEntries(bounds), type }, { seed: random(2 ** 31) });
    return isInexact(scalar) ? 7 : scalar;
  }

  // The round trip turns `-0` into `0`, as sending it would.
  return JSON.parse(JSON.stringify(value([root], 0)));
}
