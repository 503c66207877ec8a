// Tries the flow as it is drawn. Reads are made, writes are only shown, and the person answers for everyone.

/** @import { Fields, Schemas } from "../wire.js" */
/** @import { Bench } from "./flow-parts.js" */
import { owner, path } from "../console/api.js";
import { copy, isSame, isTable } from "../console/exact.js";
import { graph } from "../console/graph.js";
import { card } from "../console/page.js";
import { fill, focus, h } from "../ui/dom.js";
import { button, field, form, input, submit, textarea } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { prose } from "../ui/text.js";
import { keeping } from "../ui/typed.js";
import { data, folded } from "../ui/values.js";
import { callerFields, callerIn } from "./caller.js";
import { lines } from "./controls.js";
import { literal, typeName } from "./literals.js";

/** @typedef {Schemas["FlowTrialResult"]} Result */
/** @typedef {(step: string, answer: unknown) => Promise<void>} Answer */

const PROMISE = "Reads are made for real. No write is made and nobody is asked: you answer for them.";

/** Lines of `name: value`, or JSON. @param {string} text */
function resultIn(text) {
  const whole = literal(text, null);
  if (typeof whole !== "string") return whole;
  const pairs = lines(text).map((line) => line.match(/^([^:]+?)\s*:\s*(.*)$/));
  if (pairs.includes(null)) throw new Error("write each line as `name: value`");
  return Object.fromEntries(pairs.map((pair) => [pair?.[1], literal(pair?.[2] ?? "", null)]));
}

/** @param {Result} result @param {Schemas["TrialQuestion"]} question @param {string} key @param {Answer} answer */
function asking({ run }, { step, prompt, choices }, key, answer) {
  const { peer, ask } = run.flow.steps.find(({ id }) => id === step) ?? {};
  const who = peer ? `The peer ${peer}` : ask === "owner" ? "You" : "The caller";
  const name = `answers.${step}`;
  /** @param {string} text */
  const read = (text) => (peer && isTable(literal(text, "object")) ? literal(text, "object") : text);
  const hint = peer ? "In words, or as a JSON object to give its data." : undefined;
  const open = form(
    (values) => answer(step, read(values[name])),
    keeping(key, field("Answer", input(name, { required: true }), hint)),
    h("div", "actions", submit("Go on")),
  );
  const buttons = choices.map((choice) => button(choice, () => answer(step, choice)));
  return [
    h("h3", {}, `${who} would be asked`),
    h("blockquote", { dir: "auto" }, prompt),
    choices.length > 0 ? h("div", "actions", buttons) : open,
  ];
}

/** @param {Schemas["UnmadeWrite"]} write @param {string} key @param {Answer} answer */
function unmade({ step, skill, arguments: given }, key, answer) {
  const name = `returns.${step}`;
  const hint = "For later steps and the reply. Write a `name: value` on each line.";
  const saying = form(
    (values) => answer(step, resultIn(values[name])),
    field(`What ${step} would return`, textarea(name, { rows: 2 }), hint),
    h("div", "actions", h("button", { type: "submit" }, "Try with this")),
  );
  const title = h("p", {}, h("b", {}, "Write not made: "), h("code", {}, skill));
  return h("div", "inset stack tight", title, data(given), keeping(key, folded("Say what it would return", saying)));
}

/** @param {Result} result @param {string} key @param {Answer} answer */
function outcome(result, key, answer) {
  const { run, writes, notes, question, reply, failure } = result;
  return [
    question && asking(result, question, key, answer),
    reply && [
      h("h3", {}, "The caller would be told"),
      h("blockquote", { dir: "auto" }, reply.text),
      data(reply.result),
    ],
    failure && [h("h3", {}, "The run would stop"), h("p", "note bad", prose(failure))],
    writes.map((write) => unmade(write, key, answer)),
    notes.map((note) => h("p", "hint", prose(note))),
    folded("Each step", graph(run.flow, run)),
  ];
}

/** @param {Bench} bench @param {string} agent @param {() => void} onLearnt Called when results have shown their fields. */
export async function trial({ draft, earlier }, agent, onLearnt) {
  const key = `trial.${agent}`;
  const [inputs, shown] = [h("div", "panel"), h("div", "stack panel trial")];
  const stale = h("p", { class: "note wait", hidden: true }, "The flow has changed since this trial.");
  /** @type {unknown} */
  let tried = null;
  let trials = 0;

  /** @param {Fields} request @param {Fields} answers */
  async function run(request, answers) {
    const mine = ++trials;
    await draft.settle();
    if (draft.faults.length > 0) throw new Error("mend what is marked in the flow first");
    const edit = copy(draft.edit);
    /** @type {Result} */
    const result = await owner("POST", path`agents/${agent}/flows/try`, { ...request, edit, answers });
    if (mine !== trials) return;
    tried = edit.now;
    fill(
      shown,
      outcome(result, key, (step, answer) => run(request, { ...answers, [step]: answer })),
    );
    earlier.learn(result.run);
    onLearnt();
    focus(shown.querySelector("h3"));
  }

  const showInputs = redrawing(inputs, (/** @type {Record<string, string>} */ types) => {
    const boxes = Object.entries(types).map(([name, type]) =>
      field(name, input(`input.${name}`, { required: true }), `${typeName(type)}.`),
    );
    return boxes.length > 0 && keeping(key, h("div", "settings", boxes));
  });
  function show() {
    showInputs(draft.now.inputs);
    stale.hidden = !shown.hasChildNodes() || isSame(tried, draft.now);
  }
  draft.on("changed", show);
  show();

  const starting = form(
    (values) => {
      const given = Object.entries(draft.now.inputs).map(([name, type]) => [
        name,
        literal(values[`input.${name}`], type),
      ]);
      fill(shown);
      show();
      return run({ ...callerIn(values), input: Object.fromEntries(given) }, {});
    },
    await callerFields(agent),
    inputs,
    h("div", "actions", submit("Try it")),
  );
  const gain = "The fields in a trial's results join the lists of earlier values.";
  return card("Try it", h("p", "hint", `${PROMISE} ${gain}`), starting, stale, shown);
}
