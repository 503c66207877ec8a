// A page's single-key shortcuts, their list, and the switch that turns them off.

import { h } from "../ui/dom.js";
import { button, check, toggle } from "../ui/forms.js";
import { openDialog } from "../ui/pieces.js";

/** @typedef {[key: string, help: string, action: () => unknown]} Shortcut */

const OFF = "postern.shortcuts-off";
/** Only these go on while the key is held. */
const MOVES = ["j", "k"];

/** @param {Event} event */
export const isTyping = ({ target }) =>
  target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");

/** The shortcuts that move the keyboard through `stops`. @param {string} noun @param {() => HTMLElement[]} stops @returns {Shortcut[]} */
export function moves(noun, stops) {
  /** @param {number} by */
  const move = (by) => () => {
    const all = stops();
    const at = all.findIndex((stop) => stop.contains(document.activeElement));
    const next = at < 0 ? all.find((stop) => stop.getBoundingClientRect().top >= 0) : all[at + by];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  };
  return [
    ["j", `Next ${noun}`, move(1)],
    ["k", `Previous ${noun}`, move(-1)],
  ];
}

/** @param {Shortcut[]} all */
function showHelp(all) {
  const isOn = toggle("shortcuts", localStorage.getItem(OFF) === null);
  isOn.addEventListener("change", () => (isOn.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1")));
  const rows = all.map(([key, help]) => h("div", {}, h("dt", {}, h("kbd", {}, key)), h("dd", {}, help)));
  openDialog("Keyboard shortcuts", (close) => [
    check("Use these shortcuts", isOn),
    h("dl", "facts keys", rows),
    button("Close", close),
  ]);
}

/** Listens until `signal` aborts, and gives the button that lists them. @param {Shortcut[]} own @param {AbortSignal} signal */
export function shortcuts(own, signal) {
  const help = () => showHelp(all);
  /** @type {Shortcut[]} */
  const all = [...own, ["?", "Show this list", help]];
  // A field can go while someone types in it, and the rest of their sentence must not be taken for shortcuts.
  let isMidSentence = false;
  /** @param {Event} event */
  function follow(event) {
    isMidSentence = event.type === "input" && isTyping(event);
  }
  /** @param {KeyboardEvent} event */
  function run(event) {
    if (["Tab", "Escape", "Enter"].includes(event.key)) isMidSentence = false;
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || isTyping(event) || isMidSentence);
    const found = isPlain && all.find(([key]) => key === event.key);
    if (!found || localStorage.getItem(OFF) !== null || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat || MOVES.includes(event.key)) found[2]();
  }
  for (const name of ["input", "pointerdown"]) addEventListener(name, follow, { signal });
  addEventListener("keydown", run, { signal });
  return button("Shortcuts", help, "shortcuts");
}
