// Restates a document's schema in JSON Schema 2020-12, which is what Ajv and the value generator read.
// It shares no code with Postern's importer, and changes only `oneOf` and what OpenAPI defines differently.

import { follow, targetOf } from "./corpus.js";

const ONE_SCHEMA = "items additionalProperties unevaluatedProperties propertyNames contains not if then else".split(
  " ",
);
const SCHEMA_LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas"];
const UNCHANGED = `type enum const format pattern multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength
  maxLength minItems maxItems uniqueItems minContains maxContains minProperties maxProperties dependentRequired`.split(
  /\s+/,
);

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** `schema`, and every schema that it takes in through `$ref` or one of `keywords`. */
function partsOf(document, schema, keywords, found = new Set()) {
  if (isObject(schema) && !found.has(schema)) {
    found.add(schema);
    const members = keywords.flatMap((keyword) => schema[keyword] ?? []);
    if (schema.$ref) members.push(targetOf(document, schema.$ref));
    for (const member of members) partsOf(document, member, keywords, found);
  }
  return [...found];
}

/** The fields that a request leaves out, even if they are `required`. */
function readOnlyFields(document, schema) {
  const fields = partsOf(document, schema, ["allOf"]).flatMap((part) => Object.entries(part.properties ?? {}));
  const isReadOnly = (field) => partsOf(document, field, ["allOf"]).some((part) => part.readOnly);
  return fields.filter(([, field]) => isReadOnly(field)).map(([name]) => name);
}

/** The names that a restated schema gives to the fields of its top level, in any of its choices. */
export function declaredFields(schema) {
  const parts = partsOf(schema, schema, ["allOf", "anyOf", "oneOf", "then", "else"]);
  return new Set(parts.flatMap((part) => [...Object.keys(part.properties ?? {}), ...(part.required ?? [])]));
}

/** A schema for what a request may hold, with everything that it refers to in `$defs`. */
export function requestSchema(document, root) {
  const $defs = {};
  const indexes = new Map();

  function refer(reference, hidden) {
    const key = JSON.stringify([reference, hidden]);
    if (!indexes.has(key)) {
      indexes.set(key, indexes.size);
      $defs[`s${indexes.get(key)}`] = restate(targetOf(document, reference), hidden);
    }
    return { $ref: `#/$defs/s${indexes.get(key)}` };
  }

  /** Where a value is wanted, a parent with a discriminator stands for each of the children that it maps. */
  function restateValue(schema) {
    const { discriminator, oneOf, anyOf } = follow(document, schema) ?? {};
    const children = oneOf || anyOf ? [] : Object.values(discriminator?.mapping ?? {});
    return children.length ? { anyOf: children.map((child) => refer(child, [])) } : restate(schema, []);
  }

  /** `inherited` names the read-only fields of the other schemas that describe the same object. */
  function restate(schema, inherited) {
    if (!isObject(schema)) return schema ?? {};
    const hidden = [...new Set([...inherited, ...readOnlyFields(document, schema)])].sort();
    let out = {};
    for (const [keyword, value] of Object.entries(schema)) {
      if (UNCHANGED.includes(keyword)) out[keyword] = value;
      else if (ONE_SCHEMA.includes(keyword)) out[keyword] = restateValue(value);
      else if (SCHEMA_LISTS.includes(keyword)) {
        out[keyword] = value.map((member) => restate(member, keyword === "prefixItems" ? [] : hidden));
      } else if (SCHEMA_MAPS.includes(keyword)) {
        const sent = Object.entries(value).filter(([name]) => !hidden.includes(name));
        out[keyword] = Object.fromEntries(sent.map(([name, field]) => [name, restateValue(field)]));
      }
    }
    if (Array.isArray(schema.required)) out.required = schema.required.filter((name) => !hidden.includes(name));
    for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
      if (out[exclusive] === true && bound in out) out[exclusive] = out[bound];
      else if (typeof out[exclusive] === "boolean") delete out[exclusive];
    }
    // Postern promises to read `oneOf` as `anyOf`. Many documents have choices that overlap, and allow no value otherwise.
    if (out.oneOf && !out.anyOf) {
      out.anyOf = out.oneOf;
      delete out.oneOf;
    }
    if (schema.$ref) {
      const target = refer(schema.$ref, hidden);
      out = Object.keys(out).length ? { allOf: [target, out] } : target;
    }
    return schema.nullable || schema["x-nullable"] ? { anyOf: [out, { type: "null" }] } : out;
  }

  return { ...restateValue(root), $defs };
}
