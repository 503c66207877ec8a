// The address holds the page and its filters, as in `#/inbox?agent=ada`. The history entry holds the place in the page.

/**
 * `from` is the address that led here, and `followed` the link by which the person left: its address, and which of the
 * links to that it was.
 * @typedef {{from?: string, followed?: [string, number], scroll?: number, pages?: number}} Place
 */

/** @param {string} hash */
export function readAddress(hash = location.hash) {
  const [route, ...query] = (hash.slice(2) || "inbox").split("?");
  const [name, ...ids] = route.split("/");
  return { name, ids: ids.map(decodeURIComponent), query: new URLSearchParams(query.join("?")) };
}

/** A query string of the values that are set, with its `?`. @param {Record<string, string | undefined>} values */
export function queryOf(values) {
  const query = new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return query.size > 0 ? `?${query}` : "";
}

/** Puts these filters in the address, with no new entry in the history. @param {Record<string, string | undefined>} values */
export function setQuery(values) {
  history.replaceState(history.state, "", (location.hash.split("?")[0] || "#/inbox") + queryOf(values));
}

/** It is empty unless the person has come back to this page, or reloaded it. @returns {Place} */
export const place = () => history.state ?? {};

/** @param {Place} changes */
export const remember = (changes) => history.replaceState({ ...place(), ...changes }, "");
