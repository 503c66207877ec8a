// The flow that is being drawn, as a graph. One node at a time opens into its form.

/** @import { Child } from "../ui/dom.js" */
/** @import { Bench } from "./flow-parts.js" */
/** @import { Step } from "./mentions.js" */
import { aboutStep, arrows, node, worded } from "../console/graph.js";
import { isSure } from "../console/page.js";
import { fill, h } from "../ui/dom.js";
import { refill } from "../ui/live.js";
import { badge } from "../ui/states.js";
import { facts } from "../ui/values.js";
import { controlsOf, group, placeOf } from "./controls.js";
import { stepOf } from "./flow-parts.js";
import { typeName } from "./literals.js";
import { freeName, usesOf } from "./mentions.js";
import { inputsForm, replyForm, stepForm } from "./node-forms.js";

/** @typedef {{path: string, title: () => string, summary: () => Child, form: () => Child, step?: Step}} Node */

/** `redraw` is for when the lists of earlier values have grown. @param {Bench} bench */
export function canvas(bench) {
  const { draft, view } = bench;
  const { action } = controlsOf(draft);
  const element = h("div", { class: "stack wide", "data-repeatable": true });
  /** The path of the node that is open. */
  let open = "";
  let update = () => {};

  /** @param {string} path @param {string} [control] The name of the one to put the keyboard in. */
  function show(path, control) {
    open = path;
    refill(element, draw());
    if (control) /** @type {HTMLElement | null} */ (element.querySelector(`[name="${control}"]`))?.focus();
  }

  /** @param {number} place */
  function arranging(place) {
    const { steps } = draft.now;
    /** @param {string} text @param {number} to */
    const move = (text, to) => {
      const canMove = to >= 0 && to < steps.length;
      const control = action(text, text, () => {
        if (!canMove) return;
        steps.splice(to, 0, ...steps.splice(place, 1));
        show(`steps.${to}`);
      });
      // A disabled button would drop the keyboard when its step reaches an end.
      control.ariaDisabled = canMove ? null : "true";
      return control;
    };
    const remove = async () => {
      const { id } = steps[place];
      const isUsed = [...steps, draft.now.reply].some((user) => usesOf(user).includes(id));
      const loss = isUsed
        ? "Its result is used later, and those places will need mending."
        : "Its settings go with it.";
      if (!(await isSure(`Remove the step ${id}?`, loss, "Remove"))) return;
      steps.splice(place, 1);
      show("");
    };
    const buttons = [move("Move up", place - 1), move("Move down", place + 1), action("Remove step", "remove", remove)];
    return h("div", "actions arranging", buttons);
  }

  function adding() {
    /** @param {string} text @param {string} name @param {Partial<Step>} fields */
    const adds = (text, name, fields) =>
      action(text, text, () => {
        const { steps } = draft.now;
        const id = freeName(name, [...steps.map((step) => step.id), ...steps.flatMap(usesOf)]);
        const path = `steps.${steps.push(stepOf({ ...fields, id })) - 1}`;
        show(path, `${path}.id`);
      });
    const tool = view.tools.find(({ writes }) => !writes) ?? view.tools[0];
    const buttons = [
      tool && adds("Call a tool", "call", { tools: [tool.id] }),
      adds("Ask the caller", "answer", { ask: "caller", prompt: "" }),
      adds("Ask me", "decision", { ask: "owner", prompt: "" }),
      view.peers.length > 0 && adds("Ask a peer", "opinion", { peer: view.peers[0], prompt: "" }),
    ];
    return group("Add a step", "steps", h("div", "actions", buttons));
  }

  /** @returns {Node[]} */
  function nodes() {
    const flow = draft.now;
    const inputs = () =>
      facts(Object.entries(flow.inputs).map(([name, type]) => [name, typeName(type)])) || h("p", "hint", "None");
    const reply = () => h("p", "hint said", "“", worded(flow.reply ?? "All the steps are done."), "”");
    const steps = flow.steps.map((step, place) => ({
      path: `steps.${place}`,
      title: () => step.id,
      summary: () => aboutStep({ ...step, uses: usesOf(step) }),
      form: () => [stepForm(bench, place), arranging(place)],
      step,
    }));
    return [
      { path: "inputs", title: () => "Inputs", summary: inputs, form: () => inputsForm(bench) },
      ...steps,
      { path: "reply", title: () => "Reply", summary: reply, form: () => replyForm(bench) },
    ];
  }

  /** @param {Node} about @param {number} row */
  function drawNode({ path, title, summary, form, step }, row) {
    const isOpen = path === open;
    const [name, body] = [h("h3", "row"), h("div", isOpen ? "stack" : "stack tight", isOpen && form())];
    const toggle = action(isOpen ? "Close" : "Edit", `${path}.open`, () => show(isOpen ? "" : path));
    toggle.ariaExpanded = String(isOpen);
    const className = `${step ? "" : "start"} ${isOpen ? "open" : ""}`;
    const cell = placeOf(path, node(className, row, [h("div", "spread middle", name, toggle), body]));
    function refresh() {
      const writes = view.tools.some((tool) => tool.writes && step?.tools.includes(tool.id));
      fill(name, title(), writes && badge("Writes", "wait"));
      toggle.ariaLabel = `${toggle.textContent} ${title()}`;
      if (!isOpen) fill(body, summary());
    }
    return { cell, refresh };
  }

  function draw() {
    const drawn = nodes().map(drawNode);
    const cells = drawn.map(({ cell }) => cell);
    const graph = h("ol", "graph", cells);
    // Typing changes the other nodes and the arrows, and must leave the open form alone.
    update = () => {
      const { steps, reply } = draft.now;
      const users = [...steps.map((step) => ({ id: step.id, uses: usesOf(step) })), { id: "", uses: usesOf(reply) }];
      for (const { refresh } of drawn) refresh();
      for (const old of graph.querySelectorAll(".edge")) old.remove();
      graph.append(...arrows(users));
    };
    update();
    return [graph, adding()];
  }

  draft.on("changed", () => update());
  draft.on("replaced", () => show(open));
  show(open);
  return {
    element,
    redraw() {
      show(open);
      draft.changed();
    },
  };
}
