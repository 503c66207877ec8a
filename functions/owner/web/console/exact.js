// JSON whose numbers stay as they were written. An edit holds a part exactly as it was loaded, and to JavaScript `1.0` is
// `1` and a long id is a rounded one.

import { unreachable } from "../http.js";
import { isFields } from "../ui/values.js";
/** @import { Fields } from "../wire.js" */
import { signedIn } from "./api.js";

const raw = /** @type {{rawJSON?: (text: string) => unknown, isRawJSON?: (value: unknown) => boolean}} */ (JSON);

/** @param {string} text @returns {any} */
export function parseExact(text) {
  /** @param {string} _name @param {unknown} value @param {{source?: string}} [written] */
  const exact = (_name, value, { source } = {}) =>
    typeof value === "number" && source && source !== String(value) ? (raw.rawJSON?.(source) ?? value) : value;
  return JSON.parse(text, exact);
}

/** An object that is not a number kept as written. @param {unknown} value @returns {value is Fields} */
export const isTable = (value) => isFields(value) && !raw.isRawJSON?.(value);

/** @template T @param {T} value @returns {T} */
export const copy = (value) => parseExact(JSON.stringify(value));

/** Neither the order of fields nor one that is null makes a difference. @param {string} _name @param {unknown} value */
function inOrder(_name, value) {
  if (!isTable(value)) return value;
  const set = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(set.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** @param {unknown} one @param {unknown} other */
export const isSame = (one, other) => JSON.stringify(one, inOrder) === JSON.stringify(other, inOrder);

/** Calls the owner API. @param {string} method @param {string} route @param {unknown} [body] */
export async function ownerExact(method, route, body) {
  const response = await signedIn(method, `/api/owner/v1/${route}`, body);
  return parseExact(await response.text().catch(unreachable));
}
