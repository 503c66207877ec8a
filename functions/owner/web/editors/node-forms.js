// What opens inside a node of the flow's graph: its inputs, one step, or its reply.

/** @import { Bench } from "./flow-parts.js" */
/** @import { Flow, Step } from "./mentions.js" */
import { h } from "../ui/dom.js";
import { check, select, textarea, toggle } from "../ui/forms.js";
import { conditionForm } from "./condition-form.js";
import { changing, controlsOf, lines } from "./controls.js";
import { nameSetting, wordsSetting } from "./flow-parts.js";
import { PLAIN_TYPES } from "./literals.js";
import { freeName } from "./mentions.js";
import { toolForm } from "./tool-form.js";

const PEOPLE = [
  ["caller", "The caller"],
  ["owner", "You, in the inbox"],
];

/** @param {Bench} bench */
export function inputsForm({ draft }) {
  const { setting, action } = controlsOf(draft);
  const flow = draft.now;
  const taken = () => Object.keys(flow.inputs);

  /** @param {string} first @param {number} place @param {() => void} again */
  function row(first, place, again) {
    let name = first;
    /** @param {string} next */
    const set = (next) => {
      const entries = Object.entries(flow.inputs).map(([one, type]) => [one === name ? next : one, type]);
      [flow.inputs, name] = [Object.fromEntries(entries), next];
    };
    const remove = () => {
      delete flow.inputs[name];
      again();
    };
    const type = setting("Type", select(`inputs.${place}.type`, PLAIN_TYPES), flow.inputs[name], (chosen) => {
      flow.inputs[name] = /** @type {Flow["inputs"][string]} */ (chosen);
    });
    return h(
      "div",
      "stack tight",
      nameSetting(draft, { label: `Input ${place + 1}`, path: `inputs.${place}`, prefix: "input.", name, taken, set }),
      h("div", "pair", type, action("Remove", `inputs.${name}.remove`, remove, `Remove input ${place + 1}`)),
    );
  }

  return changing((again) => {
    const add = () => {
      flow.inputs[freeName("value", taken())] = "string";
      again(`inputs.${taken().length - 1}`);
    };
    return [
      h("p", "hint", "A caller must give each of these to start the flow."),
      taken().map((name, place) => row(name, place, again)),
      h("div", "actions", action("Add an input", "inputs.add", add)),
    ];
  });
}

/** @param {Bench} bench @param {Step} step @param {string} at @param {string[]} paths */
function askingForm({ draft, view }, step, at, paths) {
  const { setting } = controlsOf(draft);
  /** @param {keyof Step} name @param {(text: string) => unknown} read @returns {(text: string) => void} */
  const sets = (name, read) => (text) => Object.assign(step, { [name]: read(text) });
  const set = sets("prompt", String);
  const prompt = wordsSetting(draft, paths, { label: "Question", path: `${at}.prompt`, text: step.prompt ?? "", set });
  if (step.peer) {
    const peers = [...new Set([...view.peers, step.peer])].map((name) => [name, name]);
    return [setting("Peer", select(`${at}.peer`, peers), step.peer, sets("peer", String)), prompt];
  }

  const types = select(`${at}.type`, [["", "Any words"], ...PLAIN_TYPES]);
  const setType = sets("type", (chosen) => chosen || null);
  const type = setting("The answer is", types, step.type ?? "", setType);
  /** @param {string} text */
  const setChoices = (text) => {
    step.choices = lines(text);
    type.hidden = step.choices.length > 0;
  };
  type.hidden = step.choices.length > 0;
  const hint = "One on each line. With none, the answer is open.";
  return [
    setting("Who is asked", select(`${at}.ask`, PEOPLE), step.ask ?? "", sets("ask", String)),
    prompt,
    setting("Choices", textarea(`${at}.choices`), step.choices.join("\n"), setChoices, hint),
    type,
  ];
}

/** @param {Bench} bench @param {number} place */
export function stepForm(bench, place) {
  const { draft, earlier } = bench;
  const [step, at, paths] = [draft.now.steps[place], `steps.${place}`, earlier.pathsAt(draft.now, place)];
  const taken = () => ["input", ...draft.now.steps.map(({ id }) => id)];
  /** @param {string} id */
  const set = (id) => Object.assign(step, { id });
  return [
    nameSetting(draft, { label: "Step name", path: `${at}.id`, prefix: "", name: step.id, taken, set }),
    (step.ask || step.peer ? askingForm : toolForm)(bench, step, at, paths),
    conditionForm(bench, step, at, paths),
  ];
}

/** @param {Bench} bench */
export function replyForm({ draft, earlier }) {
  const flow = draft.now;
  /** @param {string} text */
  const set = (text) => Object.assign(flow, { reply: text || null });
  const hint = "If empty: “All the steps are done.”";
  const about = { label: "What the caller is told", path: "reply", text: flow.reply ?? "", set, hint };
  const withResult = controlsOf(draft).bound(toggle("result", flow.result !== false), () => {
    flow.result = flow.result === false ? undefined : false;
  });
  return [
    wordsSetting(draft, earlier.pathsAt(flow, flow.steps.length), about),
    check("Send the last step's result too", withResult),
  ];
}
