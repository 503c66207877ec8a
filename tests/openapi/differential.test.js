// A body that Ajv accepts under a document's own schema reaches the API unchanged, as a confirmed call through Postern.
//
// Cleaning is for values that do not fit, so it must leave all of these alone. The one exception is `null` in a form,
// which has no spelling and is left out. A multipart form is read back by Node's own parser, and files byte for byte.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { asGiven, bodyOf, canCarry, holds, isOptional } from "./bodies.js";
import { EXAMPLES, FRAMEWORK_STYLES, operationsOf, readDocument } from "./corpus.js";
import { declaredFields, isObject, requestSchema } from "./dialect.js";
import { propose } from "./proposals.js";
import { apply, callGateway, cardText, startUpstream, trustedKey, withConfig } from "./stack.js";
import { draw, seededRandom, shrink, validatorOf } from "./values.js";

const SEED = process.env.SEED || "1";
const COUNT = Number(process.env.COUNT || 2);
assert.ok(Number.isInteger(COUNT) && COUNT > 0, "COUNT must be a whole number above 0");
/** The framework styles hold the hard cases, so they get this many times the values. */
const FRAMEWORK_WEIGHT = 3;
const MINIMUM = { documents: 44, operations: 230, uploads: 30, values: 300 * Math.min(COUNT, 2) };
const NO_BODY = undefined;
/** Operations whose schemas allow no value: one requires itself, and the others ask for two types at once. */
const UNSATISFIABLE = ["directCircular", "quirks_entirelyIncompatibleAllOf", "quirks_partiallyUsableIncompatibleAllOf"];

const totals = { documents: 0, operations: 0, values: 0, uploads: 0 };

/** The names of each skill's arguments, as a caller reads them from the card. */
function argumentsBySkill({ capabilities }) {
  const { params } = capabilities.extensions.find(({ uri }) => uri === "urn:postern:input-schemas:1");
  return new Map(Object.entries(params).map(([id, schema]) => [id, Object.keys(JSON.parse(schema).properties)]));
}

function skillOf({ operationId, method, path }, ids) {
  const letters = (text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
  return operationId ?? ids.find((id) => letters(id) === letters(method + path.replaceAll("{", "by")));
}

/** Plain values for the parameters that a call cannot do without. */
function requiredParameters(document, parameters, random) {
  // OpenAPI says to ignore these.
  const isIgnored = ({ in: place, name }) => place === "header" && /^(accept|authorization|content-type)$/i.test(name);
  const required = parameters.filter((each) => (each.required || each.in === "path") && !isIgnored(each));
  const entries = required.map((parameter) => {
    const schema = requestSchema(document, parameter.schema ?? parameter);
    const isValid = validatorOf(schema);
    const proposed = Array.from({ length: 10 }, () => propose(schema, random));
    return [parameter.name, ["a1", 1, ...proposed].find((value) => isValid(value))];
  });
  return Object.fromEntries(entries);
}

/** The values to send to one operation, and how to pass one as arguments. */
function casesFor(document, operation, body, argumentNames, count, random) {
  const schema = requestSchema(document, body.schema);
  const isValid = validatorOf(schema);
  const declared = declaredFields(schema);
  const parameters = operation.parameters.filter((parameter) => !["body", "formData"].includes(parameter.in));
  const given = requiredParameters(document, parameters, random);
  const argumentFor = (name) => (parameters.some((parameter) => parameter.name === name) ? `body_${name}` : name);
  // `body` is the whole body, unless it is one field of a flat set.
  const isFlat = declared.has("body") && [...declared].every((name) => argumentNames.includes(argumentFor(name)));
  const isWhole = argumentNames.includes(argumentFor("body")) && !isFlat;

  // A flat set of arguments can only say an object, and only the fields that the document names.
  const canSay = (value) => isWhole || (isObject(value) && Object.keys(value).every((name) => declared.has(name)));
  const accepts = (value) => isValid(value) && canCarry(body, value) && canSay(value);
  const next = (density) => {
    const value = propose(schema, random, density);
    if (isWhole || !isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).filter(([name]) => declared.has(name)));
  };
  const argumentsFor = (value) => {
    const fields = Object.entries(isWhole ? { body: value } : (value ?? {}));
    return { ...given, ...Object.fromEntries(fields.map(([name, field]) => [argumentFor(name), field])) };
  };
  // With no field given, flat arguments cannot tell an empty object from no body.
  const mayBeAbsent = (value) => value === NO_BODY || (!isWhole && !body.required && Object.keys(value).length === 0);
  return { drawn: draw(next, accepts, count, random), accepts, argumentsFor, mayBeAbsent };
}

/** Imports a document, and returns its skills and a function that makes a confirmed call. */
async function serve(agent, path) {
  const upstream = await startUpstream();
  await withConfig(agent, path, upstream, (folder) => apply(agent, folder));
  const key = await trustedKey(agent, "a2a", "mcp:*", "confirm");
  async function call(skill, input) {
    let result = await callGateway(agent, key, "ask", { skill, arguments: input });
    const { taskId, confirmation } = result;
    if (confirmation) result = await callGateway(agent, key, "confirm", { taskId, confirmation });
    return { result, requests: upstream.takeCalls() };
  }
  return { skills: argumentsBySkill(JSON.parse(await cardText(agent, key))), call };
}

/** Sends values to one operation. Returns how many were drawn, and the `fault` with the first that did not arrive. */
async function compare({ skills, call }, document, operation, count, random) {
  const skill = skillOf(operation, [...skills.keys()]);
  if (!skills.has(skill)) return { drawn: 0, fault: "was not imported" };
  const body = bodyOf(document, operation);
  const cases = casesFor(document, operation, body, skills.get(skill), count, random);

  async function faultWith(value) {
    const { result, requests } = await call(skill, cases.argumentsFor(await asGiven(body, value)));
    if (requests.length !== 1) return `made ${requests.length} requests: ${result.text ?? JSON.stringify(result)}`;
    const [{ mediaType, body: text }] = requests;
    if (mediaType === undefined && text === "") return cases.mayBeAbsent(value) ? undefined : "arrived as no body";
    const isIntact = value !== NO_BODY && (await holds(body, value, requests[0]));
    return isIntact ? undefined : `arrived as ${mediaType} ${text}`;
  }

  const drawn = cases.drawn.length;
  if (drawn === 0 && !UNSATISFIABLE.includes(skill)) return { drawn, fault: "no value was drawn" };
  for (const value of isOptional(document, body) ? [...cases.drawn, NO_BODY] : cases.drawn) {
    if (await faultWith(value)) {
      const smallest = await shrink(value, (smaller) => cases.accepts(smaller) && faultWith(smaller));
      return { drawn, fault: `${JSON.stringify(smallest) ?? "no body"} ${await faultWith(smallest)}` };
    }
  }
  return { drawn };
}

describe(`request bodies, with SEED=${SEED} COUNT=${COUNT}`, { concurrency: 4 }, () => {
  const files = [
    ...FRAMEWORK_STYLES.map((file) => ({ ...file, count: COUNT * FRAMEWORK_WEIGHT })),
    ...EXAMPLES.filter(({ name }) => name.endsWith(".json")).map((file) => ({ ...file, count: COUNT })),
  ];
  for (const [index, { name, path, count }] of files.entries()) {
    const document = readDocument(path);
    const operations = operationsOf(document).filter((operation) => bodyOf(document, operation));
    if (operations.length === 0) continue;
    test(name, async () => {
      const agent = await serve(`differential-${index}`, path);
      const faults = [];
      for (const operation of operations) {
        const label = `${operation.method.toUpperCase()} ${operation.path}`;
        const random = seededRandom(`${SEED} ${name} ${label}`);
        const { drawn, fault } = await compare(agent, document, operation, count, random);
        totals.operations += Math.sign(drawn);
        totals.values += drawn;
        if (["multipart", "binary"].includes(bodyOf(document, operation).kind)) totals.uploads += Math.sign(drawn);
        if (fault) faults.push(`${label}: ${fault}`);
      }
      totals.documents += 1;
      assert.ok(faults.length === 0, faults.join("\n"));
    });
  }
});

describe("a fault is reported", () => {
  const [original, altered] = ["original", "altered"].map((name) =>
    fileURLToPath(new URL(`controls/${name}.yaml`, import.meta.url)),
  );
  const document = readDocument(original);
  let agent;
  before(async () => {
    agent = await serve("differential-controls", altered);
  });
  for (const operation of operationsOf(document)) {
    test(operation.summary, async () => {
      const { fault } = await compare(agent, document, operation, 10, seededRandom(operation.path));
      assert.equal(fault?.slice(0, operation["x-fault"].length), operation["x-fault"]);
    });
  }
});

test("enough was compared", () => {
  console.log("Totals:", totals);
  for (const [what, minimum] of Object.entries(MINIMUM)) {
    assert.ok(totals[what] >= minimum, `${totals[what]} ${what} were compared, and at least ${minimum} should be`);
  }
});
