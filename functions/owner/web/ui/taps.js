// One gesture does one thing. A page changes under a finger when an answer or a poll comes back, so a tap can land on a
// button that the person never saw there. Such taps are dropped here, for every button of a page.

/** How long a person needs to notice that a button has moved or appeared. */
const SETTLE_MS = 500;
/** A tap this soon after the last one, and this near to it, is part of the same gesture. */
const REPEAT_MS = 700;
const REPEAT_PX = 40;
/** A button that moves less than this is still the one under the finger. */
const MOVE_PX = 8;

/** Buttons inside `data-repeatable` change nothing on the server, and are meant to be tapped in quick succession. */
const GUARDED = ":is(main, dialog, #outbox) button:not([data-repeatable] *)";

/** @type {WeakMap<Element, {x: number, y: number, since: number}>} Where each button is on the page, and since when. */
const places = new WeakMap();
let scrolled = 0;
let touchedAt = 0;
let lastTap = { x: 0, y: 0, at: -Infinity };

function noteMoves() {
  const now = performance.now();
  for (const button of document.querySelectorAll(GUARDED)) {
    const { x, y } = button.getBoundingClientRect();
    const old = places.get(button);
    // Places are compared on the screen, because a page that shrinks also scrolls.
    const hasStayed = old && Math.hypot(x - old.x, y - (old.y - scrolled)) < MOVE_PX;
    places.set(button, { x, y: y + scrollY, since: hasStayed ? old.since : now });
  }
  scrolled = scrollY;
}

/** @param {Event} event */
const buttonOf = ({ target }) => (target instanceof Element ? target.closest(GUARDED) : null);

/** @param {MouseEvent} event */
function dropStrayTap(event) {
  const button = buttonOf(event);
  // A click from the keyboard has no count. It goes to the focused button, wherever that has moved.
  if (!button || event.detail === 0) return;
  const { clientX: x, clientY: y } = event;
  // Some assistive tools click with no touch before it.
  const at = touchedAt > lastTap.at ? touchedAt : event.timeStamp;
  const isRepeat = at - lastTap.at < REPEAT_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < REPEAT_PX;
  const isUnseen = at - (places.get(button)?.since ?? -Infinity) < SETTLE_MS;
  lastTap = { x, y, at: event.timeStamp };
  if (!isRepeat && !isUnseen) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Starts guarding the page's buttons. Each page calls it once. */
export function guardTaps() {
  const changes = { subtree: true, childList: true, attributeFilter: ["hidden"] };
  new MutationObserver(noteMoves).observe(document.body, changes);
  addEventListener("scroll", () => {
    scrolled = scrollY;
  });
  addEventListener("pointerdown", (event) => {
    touchedAt = event.timeStamp;
  });
  addEventListener("click", dropStrayTap, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && buttonOf(event)) event.preventDefault();
  });
}
