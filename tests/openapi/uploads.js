// Files in a body. A drawn value holds a string where a file goes, and that string stands for a file here.

import { follow } from "./corpus.js";

/** Bytes that are not UTF-8, and a line that looks like a boundary. */
const AWKWARD_BYTES = Buffer.from("\x00\xff\xfe\r\n--postern\r\n\r\n", "latin1");

export const fileFor = (text) => new File([AWKWARD_BYTES, text, "\r\n"], "résumé 1.png", { type: "image/png" });

export const bytesOf = async (file) => Buffer.from(await file.arrayBuffer());

export async function isSameFile(file, sent) {
  const isLabelled = sent instanceof File && sent.name === file.name && sent.type === file.type;
  return isLabelled && (await bytesOf(file)).equals(await bytesOf(sent));
}

/** `value` as a tool's arguments give it, with each file in base64. */
export async function asArgument(value) {
  if (Array.isArray(value)) return Promise.all(value.map(asArgument));
  if (!(value instanceof File)) return value;
  return { $file: { name: value.name, mediaType: value.type, bytes: (await bytesOf(value)).toString("base64") } };
}

function isFile(document, reference) {
  const { format, contentMediaType, contentEncoding, items, anyOf = [] } = follow(document, reference) ?? {};
  const inner = items ? [items, ...anyOf] : anyOf;
  return format === "binary" || (contentMediaType && !contentEncoding) || inner.some((each) => isFile(document, each));
}

/** The fields of a multipart form that hold a file, or a list of files. */
export function fileFields(document, schema) {
  const { properties = {} } = follow(document, schema);
  return Object.keys(properties).filter((name) => isFile(document, properties[name]));
}

/** A field's value with files in place of its strings. */
export function withFiles(value) {
  if (Array.isArray(value)) return value.map(withFiles);
  return typeof value === "string" ? fileFor(value) : value;
}

/** A recorded multipart form's `[name, value]` pairs, as Node's own `fetch` reads them, or `undefined` if it cannot. */
export async function partsIn({ mediaType, bytes }) {
  const form = new Response(bytes, { headers: { "content-type": mediaType } }).formData();
  return form.then((parts) => [...parts]).catch(() => undefined);
}
