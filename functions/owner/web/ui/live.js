// The one way in which a page loads what the server has, and keeps it fresh.

/** @import { Child } from "./dom.js" */
import { hasStatus } from "../http.js";
import { fill, focus, h } from "./dom.js";
import { problem } from "./states.js";

/** Tells a control from the others, before and after a redraw. @param {Element} control */
const identity = (control) =>
  JSON.stringify([
    control.closest("[data-typed]")?.getAttribute("data-typed"),
    control.tagName,
    control.getAttribute("name") ?? control.getAttribute("href") ?? control.getAttribute("data-place"),
  ]);

/**
 * Replaces what `element` holds. The keyboard stays in the same field, link, or control with a `data-place`.
 * @param {HTMLElement} element @param {Child} content
 */
export function refill(element, content) {
  const active = element.contains(document.activeElement) ? document.activeElement : null;
  const wanted = active && identity(active);
  const { selectionStart = null, selectionEnd = null } = /** @type {Partial<HTMLInputElement>} */ (active ?? {});
  fill(element, content);
  if (!active) return;
  const same = [...element.querySelectorAll("[name], [href], [data-place]")].find((one) => identity(one) === wanted);
  // Any other button is not followed: a held key must not answer the next question.
  if (!(same instanceof HTMLElement)) return focus(element, { preventScroll: true });
  same.closest("details")?.setAttribute("open", "");
  same.focus({ preventScroll: true });
  if (selectionStart !== null) /** @type {HTMLInputElement} */ (same).setSelectionRange(selectionStart, selectionEnd);
}

/**
 * Gives a function that draws a value in `element` only if it has changed, so that polling disturbs nobody.
 * @template T
 * @param {HTMLElement} element @param {(value: T) => Child} draw
 * @returns {(value: T) => void}
 */
export function redrawing(element, draw) {
  let drawn = "";
  return (value) => {
    const wanted = JSON.stringify([value]);
    if (wanted !== drawn) refill(element, draw(value));
    drawn = wanted;
  };
}

/**
 * @template T
 * @typedef {object} Live
 * @property {HTMLElement} trouble Says why the last load failed. What is on the screen stands until one succeeds.
 * @property {() => Promise<void>} refresh Loads again now. Call it after a change, or when what to load has changed.
 * @property {(value: T) => void} set Shows a value that an action has returned.
 */

/**
 * Loads a value and shows it, now and then every `everyMs` while the tab is in view. A first load that fails throws.
 * Only the latest load is shown, so a slow one cannot put back an older state.
 * @template T
 * @param {object} source
 * @param {() => Promise<T>} source.load @param {(value: T) => unknown} source.show
 * @param {number} source.everyMs @param {AbortSignal | null} source.signal Ends it.
 * @param {(value: T) => boolean} [source.isFinal] No timed load follows such a value.
 * @returns {Promise<Live<T>>}
 */
export async function live({ load, show, everyMs, signal, isFinal = () => false }) {
  const trouble = h("div", "panel");
  const showTrouble = redrawing(trouble, (/** @type {string} */ why) => why && problem(why));
  let [loads, rests] = [0, false];

  /** @param {T} value */
  function set(value) {
    loads += 1;
    rests = isFinal(value);
    showTrouble("");
    show(value);
  }

  async function refresh() {
    const mine = ++loads;
    try {
      const value = await load();
      if (mine === loads) set(value);
    } catch (error) {
      if (mine !== loads) return;
      rests = false;
      showTrouble(error instanceof Error ? error.message : String(error));
      // An agent may have been removed, or someone else may have signed in from another tab.
      if (hasStatus(error, 403) || hasStatus(error, 404)) dispatchEvent(new Event("access-in-doubt"));
    }
  }

  set(await load());
  poll(everyMs, signal, async () => {
    if (!rests) await refresh();
  });
  return { trouble, refresh, set };
}

/**
 * Calls `look` with a pause between calls, while the tab is in view, until `signal` aborts.
 * @param {number} pauseMs @param {AbortSignal | null} signal @param {() => Promise<void>} look
 */
async function poll(pauseMs, signal, look) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    if (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    if (signal?.aborted) return;
    await look();
  }
}
