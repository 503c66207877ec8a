// The values that a step can use, for the editor's lists. A tool's result has no known shape until a trial shows one.

import { isTable } from "../console/exact.js";
/** @import { Run } from "../wire.js" */
/** @import { Flow, Step } from "./mentions.js" */
import { keep, typed } from "../ui/typed.js";
import { allMentions, rootOf } from "./mentions.js";

const MAX_DEPTH = 4;
const MAX_FIELDS = 100;

/** The paths within a value, shallowest first. A list's first item stands for all. @param {unknown} value @returns {string[]} */
function fieldsIn(value, depth = MAX_DEPTH) {
  const entries = Array.isArray(value)
    ? Object.entries(value.slice(0, 1))
    : isTable(value)
      ? Object.entries(value)
      : [];
  // A mention has no way to write these.
  const named = entries.filter(([name]) => !/[.{}]/.test(name));
  const inner = depth > 1 ? named.flatMap(([name, one]) => fieldsIn(one, depth - 1).map((it) => `${name}.${it}`)) : [];
  return [...named.map(([name]) => name), ...inner].slice(0, MAX_FIELDS);
}

/** Fields belong to the tool or the peer, whatever its step is called. @param {Pick<Step, "tools" | "peer">} step */
const sourceOf = ({ tools, peer }) => JSON.stringify([tools, peer]);

/** @param {string} agent */
export function earlierValues(agent) {
  const key = `fields.${agent}`;
  /** @type {Record<string, string[]>} */
  const seen = typed(key) ?? {};
  return {
    /** @param {Run} run */
    learn({ flow, steps }) {
      for (const [at, { result }] of steps.entries()) {
        const source = sourceOf(flow.steps[at]);
        seen[source] = [...new Set([...fieldsIn(result), ...(seen[source] ?? [])])].slice(0, MAX_FIELDS);
      }
      keep(key, seen);
    },

    /** The paths that have a value once `done` steps are done. @param {Flow} flow @param {number} done */
    pathsAt(flow, done) {
      const mentioned = allMentions(flow).map(({ path }) => path);
      const results = flow.steps.slice(0, done).flatMap((step) => {
        if (step.ask) return step.id;
        const fields = [...(step.peer ? ["text", "data"] : []), ...(seen[sourceOf(step)] ?? [])];
        const used = mentioned.filter((path) => rootOf(path) === step.id);
        return [...(step.peer ? [] : [step.id]), ...fields.map((field) => `${step.id}.${field}`), ...used];
      });
      return [...new Set([...Object.keys(flow.inputs).map((name) => `input.${name}`), ...results])];
    },
  };
}
