// The controls that a flow's inputs, steps and reply share.

import { copy } from "../console/exact.js";
/** @import { Schemas } from "../wire.js" */
/** @import { Draft } from "./draft.js" */
/** @import { earlierValues } from "./earlier.js" */
/** @import { Flow, Step } from "./mentions.js" */
import { valueName } from "../console/graph.js";
import { fill, h } from "../ui/dom.js";
import { input, select, textarea } from "../ui/forms.js";
import { prose } from "../ui/text.js";
import { controlsOf } from "./controls.js";
import { carryMentions, whyNotNamed } from "./mentions.js";

/** @typedef {Draft<Flow, Schemas["FlowCheck"]>} FlowDraft */
/** @typedef {{draft: FlowDraft, view: Schemas["FlowsView"], earlier: ReturnType<typeof earlierValues>}} Bench */

/** @type {Step} */
const NO_STEP = {
  id: "",
  tools: [],
  peer: null,
  ask: null,
  prompt: null,
  arguments: {},
  choices: [],
  type: null,
  when: {},
};

/** A step with every field, as the server gives one. @param {Partial<Step>} fields @returns {Step} */
export const stepOf = (fields) => copy({ ...NO_STEP, ...fields });

/** Paths as a list's options. @param {string[]} paths */
export const optionsOf = (paths) => paths.map((path) => [path, valueName(path)]);

/**
 * The name of a step or an input. Its mentions follow it, so a name that they could not follow is not taken.
 * @param {FlowDraft} draft
 * @param {{label: string, path: string, prefix: string, name: string, taken: () => string[], set: (name: string) => void}} about
 */
export function nameSetting(draft, { label, path, prefix, name, taken, set }) {
  let [current, settled] = [name, name];
  const [box, refusal] = [input(path, { autocapitalize: "off" }), h("p", { class: "note wait panel", role: "status" })];
  box.addEventListener("focus", () => {
    settled = current;
  });
  const element = controlsOf(draft).setting(label, box, name, (text) => {
    const others = taken().filter((one) => one !== current);
    const why = whyNotNamed(draft.now, prefix + current, text.trim(), others);
    const next = why ? settled : text.trim();
    fill(refusal, why && prose(`${why} It is still \`${next}\`.`));
    carryMentions(draft.now, prefix + current, prefix + next);
    set(next);
    current = next;
  });
  element.append(refusal);
  return element;
}

/**
 * Words, with a list of values to put in where the cursor is.
 * @param {FlowDraft} draft @param {string[]} paths
 * @param {{label: string, path: string, text: string, set: (text: string) => void, hint?: string, isExpression?: boolean}} about
 */
export function wordsSetting(draft, paths, { label, path, text, set, hint, isExpression }) {
  const { setting, action } = controlsOf(draft);
  const box = textarea(path, { class: isExpression && "mono", spellcheck: isExpression && "false" });
  const list = select(`${path}.value`, optionsOf(paths));
  list.ariaLabel = `A value for: ${label}`;
  const insert = () => {
    const mention = isExpression ? list.value.replace(/\.(\d+)(?=\.|$)/g, "[$1]") : `{{${list.value}}}`;
    box.setRangeText(mention, box.selectionStart, box.selectionEnd, "end");
    box.focus();
    set(box.value);
  };
  const inserting = h("div", "pair", list, action("Insert", `${path}.insert`, insert, `Insert in: ${label}`));
  return [setting(label, box, text, set, hint), paths.length > 0 && inserting];
}
