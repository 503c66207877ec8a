/** @import { Page } from "../wire.js" */
import { hasStatus, read, send } from "../http.js";
import { keep, typed } from "../ui/typed.js";

/** @type {Promise<unknown> | null} Shared, because a refresh token may work only once. */
let refreshing = null;

/** Sends with the sign-in cookie, which it renews once if need be. @type {typeof send} */
export async function signedIn(...request) {
  try {
    return await send(...request);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
  }
  try {
    refreshing ??= send("POST", "/dashboard/a2a/refresh").finally(() => {
      refreshing = null;
    });
    await refreshing;
    return await send(...request);
  } catch (error) {
    if (hasStatus(error, 401)) dispatchEvent(new Event("signed-out"));
    throw error;
  }
}

/** @param {string} method @param {string} route @param {unknown} [body] */
export const call = async (method, route, body) => read(await signedIn(method, route, body));

/** @param {string} method @param {string} route @param {unknown} [body] */
export const owner = (method, route, body) => call(method, `/api/owner/v1/${route}`, body);

/**
 * An `Idempotency-Key` that stays the same while `request` does, so that a retry cannot run it twice. It is kept with
 * what is typed under `formKey`, so it outlasts a reload as that does, and goes when the form is reset.
 * @param {string} formKey @param {unknown} request It is stored, so it must hold nothing private.
 */
export function retryHeader(formKey, request) {
  const [kept, body] = [typed(formKey), JSON.stringify(request)];
  const retry = kept?.retry?.body === body ? kept.retry : { body, key: crypto.randomUUID() };
  keep(formKey, { ...kept, retry });
  return { "Idempotency-Key": retry.key };
}

/** A template tag that escapes each value. @param {TemplateStringsArray} fixed @param {string[]} values */
export const path = (fixed, ...values) => String.raw(fixed, ...values.map(encodeURIComponent));

/** A search that finds nothing for this many requests stops, and lets the person choose to go on. */
const MAX_EMPTY_PAGES = 8;

/**
 * The next page that holds anything. A `route` with no leading `/` is the owner API's.
 * @param {string} route @param {string | null} after @returns {Promise<Page<any>>}
 */
export async function page(route, after, triesLeft = MAX_EMPTY_PAGES) {
  const cursor = after === null ? "" : (route.includes("?") ? "&" : "?") + path`after=${after}`;
  const found = await (route.startsWith("/") ? call : owner)("GET", route + cursor);
  return found.items.length === 0 && found.next !== null && triesLeft > 1
    ? page(route, found.next, triesLeft - 1)
    : found;
}

/**
 * The items of a list's first `most` pages, and the cursor that follows them.
 * @param {string} route @param {number} most @returns {Promise<Page<any>>}
 */
export async function pages(route, most) {
  let { items, next } = await page(route, null);
  for (let taken = 1; taken < most && next !== null; taken++) {
    const more = await page(route, next);
    items = items.concat(more.items);
    next = more.next;
  }
  return { items, next };
}

/** @param {string} route */
export const all = async (route) => (await pages(route, Infinity)).items;
