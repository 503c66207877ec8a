// A flow as a graph: steps down the page in their order, and beside them an arrow from each result to its uses.

/** @import { Child } from "../ui/dom.js" */
/** @import { Flow, FlowStep, Run, RunStep } from "../wire.js" */
import { h } from "../ui/dom.js";
import { badge, statusBadge } from "../ui/states.js";
import { moment } from "../ui/text.js";
import { asText, data, facts, folded } from "../ui/values.js";

/** More would leave no room for the steps on a phone. Each step also names its uses in words. */
const LANES = 5;

/** @param {string[]} names @param {string} joint */
const codes = (names, joint) => names.map((name, at) => [at > 0 && joint, h("code", {}, name)]);

/** @typedef {Omit<FlowStep, "kind" | "uses" | "writes"> & {uses?: string[]}} Step */

/** `order.item` as "order’s item". @param {string} path */
export function valueName(path) {
  const [root, ...fields] = path.split(".");
  const words = fields.map((field) => (/^\d+$/.test(field) ? `no. ${Number(field) + 1}` : field));
  return fields.length > 0 ? `${root}’s ${words.join(" ")}` : root;
}

/** @param {string} path @param {Run} run */
function valueIn(path, run) {
  const [root, ...fields] = path.split(".");
  /** @type {any} */
  const whole = root === "input" ? run.input : run.steps.find(({ id }) => id === root)?.result;
  return fields.reduce((inner, field) => inner?.[field], whole);
}

/** A value that a run has reached is shown, and any other is named. @param {string} path @param {Run} [run] */
function mention(path, run) {
  const value = run && valueIn(path, run);
  const isShown = ["string", "number", "boolean"].includes(typeof value);
  return h("span", { class: "mention", title: isShown && valueName(path) }, isShown ? String(value) : valueName(path));
}

/** Words with `{{order.item}}` in them. @param {string} text @param {Run} [run] */
export const worded = (text, run) =>
  text.split(/\{\{([^{}]*)\}\}/).map((piece, at) => (at % 2 ? mention(piece.trim(), run) : piece));

/** @param {Step} step */
function deed({ tools, peer, ask }) {
  if (ask) return `Asks ${ask === "owner" ? "you" : "the caller"}`;
  return peer ? ["Asks the peer ", h("code", {}, peer)] : ["Calls ", codes(tools, " or ")];
}

/** A `when` is one CEL expression, or a table of what each path must equal. @param {Step} step @returns {Child[]} */
function conditionsOf({ when }) {
  if (typeof when === "string") return [h("code", {}, when)];
  return Object.entries(when).map(([path, value], at) => [at > 0 && " and ", mention(path), ` is “${asText(value)}”`]);
}

/** What a step does, in words. @param {Step} step @param {Run} [run] */
export function aboutStep(step, run) {
  const { prompt, choices, uses = [] } = step;
  const conditions = conditionsOf(step);
  const given = Object.entries(step.arguments).map(([name, value]) => [`${name}: `, worded(asText(value), run)]);
  return [
    h("p", {}, deed(step)),
    given.map((argument) => h("p", "hint", argument)),
    prompt && h("p", "hint said", "“", worded(prompt, run), "”"),
    choices.length > 0 &&
      h(
        "p",
        "row",
        choices.map((choice) => badge(choice)),
      ),
    conditions.length > 0 && h("p", "hint", "Only if ", conditions),
    uses.length > 0 && h("p", "hint", "Uses ", codes(uses, ", ")),
  ];
}

/** @param {FlowStep} step @param {Run} [run] @param {RunStep} [ran] */
function described(step, run, ran) {
  const badges = [step.writes && badge("Writes", ran ? "plain" : "wait"), ran && statusBadge(ran.status)];
  const result = data(ran?.result);
  return [
    h("div", "spread", h("b", {}, step.id), h("span", "row", badges)),
    aboutStep(step, run),
    result && folded(ran?.at ? `Result, ${moment(ran.at)}` : "Result", result),
  ];
}

/** @param {string} className @param {number} row The input's is 0. @param {Child} content */
export function node(className, row, content) {
  const element = h("li", `node stack tight ${className}`, content);
  element.style.gridRow = String(row + 1);
  return element;
}

/** An arrow to each step from each earlier one that it uses. The grid places them. @param {{id: string, uses: string[]}[]} steps */
export function arrows(steps) {
  const order = ["input", ...steps.map(({ id }) => id)];
  const sources = order.filter((id) => steps.some(({ uses }) => uses.includes(id))).reverse();
  return steps.flatMap(({ uses }, at) =>
    uses
      .filter((source) => order.slice(0, at + 1).includes(source))
      .map((source) => {
        const edge = h("li", { class: "edge", "aria-hidden": "true" });
        edge.style.gridRow = `${order.indexOf(source) + 1} / ${at + 2}`;
        edge.style.setProperty("--lane", String((sources.indexOf(source) % LANES) + 1));
        return edge;
      }),
  );
}

/** @param {Flow} flow @param {Run} [run] */
export function graph({ inputs, steps }, run) {
  const given = (run ? data(run.input) : facts(Object.entries(inputs))) || h("p", "hint", "None");
  const nodes = steps.map((step, at) => {
    const ran = run?.steps.find(({ id }) => id === step.id);
    return node(ran?.status ?? "", at + 1, described(step, run, ran));
  });
  return h("ol", "graph", node("start", 0, [h("b", {}, "input"), given]), nodes, arrows(steps));
}
