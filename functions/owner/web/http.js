/** @import { Refusal } from "./wire.js" */

/** The stage prefix, such as `/live`, or nothing. */
export const base = new URL(import.meta.url).pathname.replace(/\/dashboard\/a2a\/assets\/.*$/, "");

/** A request that did not succeed. Its status is 0 if no answer came. */
export class Failure extends Error {
  /** @param {number} status @param {Partial<Refusal>} body */
  constructor(status, { error, field }) {
    super(error ?? `Postern answered with status ${status}. Try again in a moment.`);
    this.status = status;
    this.field = field;
  }
}

/** Reports a connection that failed, before the answer or in the middle of it. @returns {never} */
export function unreachable() {
  throw new Failure(0, { error: "Postern cannot be reached. Check your connection, and try again." });
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof Failure && error.status === status;

/**
 * An integer too large for a double stays as it was written: a person must not confirm a rounded id.
 * @param {string} text
 */
export function parse(text) {
  /** @param {string} _name @param {unknown} value @param {{source?: string}} [written] */
  const exact = (_name, value, written) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (written?.source ?? value) : value;
  return JSON.parse(text, exact);
}

/**
 * @param {string} method @param {string} path @param {unknown} [body] @param {Record<string, string>} [headers]
 * @param {RequestInit} [options]
 * @throws {Failure}
 */
export async function send(method, path, body, headers = {}, options = {}) {
  const response = await fetch(base + path, {
    method,
    cache: "no-store",
    headers: body === undefined ? headers : { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    ...options,
  }).catch(unreachable);
  if (response.ok) return response;
  throw new Failure(response.status, await response.json().catch(() => ({})));
}

/** @param {Response} response */
export async function read(response) {
  const text = await response.text().catch(unreachable);
  return text ? parse(text) : null;
}
