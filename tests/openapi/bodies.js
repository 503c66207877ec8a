// What an operation's body is, and whether a recorded request holds a given value in it.

import { isDeepStrictEqual } from "node:util";
import { follow, operationsOf } from "./corpus.js";
import { isObject } from "./dialect.js";
import { asArgument, bytesOf, fileFields, fileFor, isSameFile, partsIn, withFiles } from "./uploads.js";

const FORM = "application/x-www-form-urlencoded";
const MULTIPART = "multipart/form-data";
const DELIMITERS = { form: ",", spaceDelimited: " ", pipeDelimited: "|", csv: ",", ssv: " ", pipes: "|", tsv: "\t" };
/** The kinds of body that Postern sends, in the order that it prefers them. */
const KINDS = [
  ["json", /^application\/json/],
  ["json", /\+json|^\*\/\*/],
  ["form", /^application\/x-www-form-urlencoded/],
  ["text", /^text\/(?!.*xml)/],
  ["multipart", /^multipart\/form-data/],
  ["xml", /^(?!image).*[/+]xml/],
  ["binary", /^(?!multipart).*\//],
];

/** Swagger 2.0 describes a body with parameters. This gives the same in OpenAPI 3's shape. */
function swaggerBody(document, { parameters, consumes = document.consumes ?? ["application/json"] }) {
  const whole = parameters.find((parameter) => parameter.in === "body");
  if (whole) return { required: whole.required, content: Object.fromEntries(consumes.map((type) => [type, whole])) };
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  if (fields.length === 0) return undefined;
  const isFile = ({ type }) => type === "file";
  const isMultipart = fields.some(isFile) || (consumes.includes(MULTIPART) && !consumes.includes(FORM));
  const byName = (describe) => Object.fromEntries(fields.map((field) => [field.name, describe(field)]));
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  const properties = byName((field) => (isFile(field) ? { type: "string", format: "binary" } : field));
  const schema = { type: "object", properties, required };
  const encoding = byName(({ collectionFormat: style = "csv" }) => ({ style, explode: style === "multi" }));
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART : FORM]: { schema, encoding } } };
}

function marksRequiredBodies(document) {
  const bodies = operationsOf(document).flatMap(({ requestBody, parameters }) => [
    follow(document, requestBody),
    ...parameters.filter((parameter) => parameter.in === "body"),
  ]);
  return [...bodies, ...Object.values(document.components?.requestBodies ?? {})].some((body) => body?.required);
}

/** Whether a call may leave the body out. With no `required` flag, only a document that marks another body means so. */
export const isOptional = (document, { required }) =>
  required === undefined ? marksRequiredBodies(document) : !required;

/** The body that Postern should send for `operation`, or `undefined` if it has none that can be sent. */
export function bodyOf(document, operation) {
  const request = document.swagger ? swaggerBody(document, operation) : follow(document, operation.requestBody);
  for (const [kind, pattern] of KINDS) {
    const mediaType = Object.keys(request?.content ?? {}).find((name) => pattern.test(name));
    if (mediaType) {
      const { schema = {}, encoding = {} } = request.content[mediaType];
      const body = { kind, mediaType, schema, encoding, required: request.required, files: [] };
      if (kind === "xml" || kind === "binary") return { ...body, schema: { type: "string" } };
      // A multipart form's stated styles count as in OpenAPI 3.1, even in 3.0, which would have them ignored.
      return kind === "multipart" ? { ...body, files: fileFields(document, schema) } : body;
    }
  }
  return undefined;
}

const isScalar = (value) => typeof value !== "object";
const hasStyle = (encoding) => ["style", "explode", "allowReserved"].some((keyword) => keyword in encoding);

/**
 * One field of a form as `[name, value]` pairs, by the Encoding Object of OpenAPI 3.0.4 and 3.1.1, or `undefined` if
 * they give it no spelling. A value that is not a string stands for its JSON.
 */
function formPairs(name, value, encoding = {}) {
  if (value === null) return [];
  if (!hasStyle(encoding)) {
    if (encoding.contentType?.includes("json")) return [[name, isScalar(value) ? JSON.stringify(value) : value]];
    const items = Array.isArray(value) ? value : [value];
    return items.every((item) => isScalar(item) || isObject(item)) ? items.map((item) => [name, item]) : undefined;
  }
  const { style = "form", explode = style === "form" } = encoding;
  if (isScalar(value)) return [[name, value]];
  const entries = Object.entries(value);
  if (!entries.every(([, item]) => isScalar(item))) return undefined;
  if (style === "deepObject") return entries.map(([key, item]) => [`${name}[${key}]`, item]);
  if (explode) return entries.map(([key, item]) => [isObject(value) ? key : name, item]);
  // The order of an object's fields is open, and so is the spelling of an empty list.
  return Array.isArray(value) && value.length > 0 ? [[name, value.join(DELIMITERS[style])]] : undefined;
}

const fieldsAsPairs = (body, value) =>
  Object.entries(value).map(([name, field]) => formPairs(name, field, body.encoding[name]));

const isForm = ({ kind }) => kind === "form" || kind === "multipart";

/** `value` as a caller gives it, which differs only where it stands for files. */
export async function asGiven(body, value) {
  if (value === undefined) return value;
  if (body.kind === "binary") return asArgument(fileFor(value));
  const files = body.files.filter((name) => name in value);
  const given = await Promise.all(files.map(async (name) => [name, await asArgument(withFiles(value[name]))]));
  return given.length > 0 ? { ...value, ...Object.fromEntries(given) } : value;
}

/** Whether the body's media type has a way to write `value`. */
export function canCarry(body, value) {
  if (isForm(body)) return isObject(value) && !fieldsAsPairs(body, value).includes(undefined);
  return body.kind === "json" || typeof value === "string";
}

function isJsonOf(value, text) {
  try {
    return isDeepStrictEqual(JSON.parse(text), value);
  } catch {
    return false;
  }
}

function isLabelled(body, mediaType) {
  if (body.kind === "multipart") return mediaType?.startsWith(`${MULTIPART}; boundary=`);
  if (!body.mediaType.includes("*")) return mediaType === body.mediaType;
  return body.kind !== "binary" || mediaType === fileFor("").type;
}

/** Whether `request` has `value`, written as `body` says. The order of fields does not count, and that of items does. */
export async function holds(body, value, request) {
  if (!isLabelled(body, request.mediaType)) return false;
  if (body.kind === "binary") return request.bytes.equals(await bytesOf(fileFor(value)));
  if (!isForm(body)) return body.kind === "json" ? isJsonOf(value, request.body) : request.body === value;
  const byName = ([a], [b]) => Number(a > b) - Number(a < b);
  const wanted = fieldsAsPairs(body, value).flat().sort(byName);
  const sent = (body.kind === "form" ? [...new URLSearchParams(request.body)] : await partsIn(request))?.sort(byName);
  async function isSame([name, item], [sentName, sentItem]) {
    if (name !== sentName) return false;
    if (body.files.includes(name)) return isSameFile(fileFor(item), sentItem);
    return typeof item === "string" ? item === sentItem : isJsonOf(item, sentItem);
  }
  if (wanted.length !== sent?.length) return false;
  return (await Promise.all(wanted.map((pair, index) => isSame(pair, sent[index])))).every(Boolean);
}
