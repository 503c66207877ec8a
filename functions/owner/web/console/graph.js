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

/** @param {FlowStep} step */
function deed({ kind, tools = [], peer, ask }) {
  if (kind === "tool") return ["Calls ", codes(tools, " or ")];
  return kind === "peer" ? ["Asks the peer ", h("code", {}, peer)] : `Asks ${ask === "owner" ? "you" : "the caller"}`;
}

/** A `when` is one CEL expression, or a table of what each path must equal. @param {FlowStep} step */
function conditionsOf({ when = {} }) {
  return typeof when === "string" ? [when] : Object.entries(when).map(([name, value]) => `${name} = ${asText(value)}`);
}

/** @param {FlowStep} step @param {RunStep} [ran] */
function described(step, ran) {
  const conditions = conditionsOf(step);
  const badges = h(
    "span",
    "row",
    step.writes && badge("Writes", ran ? "plain" : "wait"),
    ran && statusBadge(ran.status),
  );
  const result = data(ran?.result);
  return [
    h("div", "spread", h("b", {}, step.id), badges),
    h("p", {}, deed(step)),
    step.prompt && h("p", "hint said", `“${step.prompt}”`),
    step.choices &&
      step.choices.length > 0 &&
      h(
        "p",
        "row",
        step.choices.map((choice) => badge(choice)),
      ),
    conditions.length > 0 && h("p", "hint", "Only if ", codes(conditions, " and ")),
    step.uses.length > 0 && h("p", "hint", "Uses ", codes(step.uses, ", ")),
    result && folded(ran?.at ? `Result, ${moment(ran.at)}` : "Result", result),
  ];
}

/** @param {string} className @param {string} row @param {Child} [content] */
function cell(className, row, content) {
  const element = h("li", { class: className, "aria-hidden": content === undefined && "true" }, content);
  element.style.gridRow = row;
  return element;
}

/** The grid places the arrows, so nothing is measured. @param {Flow} flow @param {Run} [run] */
export function graph({ inputs, steps }, run) {
  const order = ["input", ...steps.map(({ id }) => id)];
  const sources = order.filter((id) => steps.some(({ uses }) => uses.includes(id))).reverse();
  const edges = steps.flatMap(({ uses }, at) =>
    uses.map((source) => {
      const edge = cell("edge", `${order.indexOf(source) + 1} / ${at + 2}`);
      edge.style.setProperty("--lane", String((sources.indexOf(source) % LANES) + 1));
      return edge;
    }),
  );
  const given = (run ? data(run.input) : facts(Object.entries(inputs))) || h("p", "hint", "None");
  const nodes = steps.map((step, at) => {
    const ran = run?.steps.find(({ id }) => id === step.id);
    return cell(`node stack tight ${ran?.status ?? ""}`, String(at + 2), described(step, ran));
  });
  return h("ol", "graph", cell("node stack tight start", "1", [h("b", {}, "input"), given]), nodes, edges);
}
