/** @import { Context } from "../console/page.js" */
/** @import { Bench } from "../editors/flow-parts.js" */
/** @import { Flow } from "../editors/mentions.js" */
/** @import { Agent, Schemas } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { graph } from "../console/graph.js";
import { back, card, heading, isSure, toast } from "../console/page.js";
import { canvas } from "../editors/canvas.js";
import { keepAsNew } from "../editors/draft.js";
import { earlierValues } from "../editors/earlier.js";
import { asToml, describe, faultsIn, naming, warnings } from "../editors/flow-cards.js";
import { misfits } from "../editors/literals.js";
import { freeName } from "../editors/mentions.js";
import { openDraft } from "../editors/open.js";
import { saving } from "../editors/saving.js";
import { trial } from "../editors/trial.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { refill } from "../ui/live.js";
import { notice } from "../ui/states.js";
import { prose } from "../ui/text.js";
import { forget, typed } from "../ui/typed.js";

/** @type {Flow} */
const BLANK = { id: "", description: "", inputs: {}, steps: [], reply: null };
const IN_THE_FILE =
  "This agent's flows are set in its file, so none can be saved or tried here. Draw one, and copy it for whoever keeps " +
  'the file. They can allow saving and trying by adding `"flows"` to `editable`.';
const WRAPS =
  "This flow uses a tool for contacts who may not use it themselves, and only its steps confine them. " +
  "So the steps are set in the agent's file, and only the description can be changed here.";

/** @param {Context} context */
export async function render({ ids: [agentId, flowId = ""], signal }) {
  const route = path`agents/${agentId}/flows`;
  /** @param {string} id */
  const keyOf = (id) => `flow.${agentId}.${id}`;
  /** @param {Schemas["FlowsView"]} view @param {Flow | null} [like] */
  const partOf = ({ flows }, like) => flows.find(({ id }) => id === (like?.id ?? flowId)) ?? null;
  /** @type {Agent} */
  const agent = await owner("GET", path`agents/${agentId}`);
  const opened = await openDraft({ key: keyOf(flowId), route, signal, blank: BLANK, partOf, misfits, faultsIn });
  /** @type {Bench} */
  const bench = { draft: opened.draft, view: opened.view, earlier: earlierValues(agentId) };
  const { draft } = bench;
  const [toFlows, isEditable] = [back("#/flows", "Flows"), agent.editable.includes("flows")];
  if (flowId && !draft.was && !draft.isChanged) {
    return [toFlows, notice("No such flow", "It may have been renamed or deleted.")];
  }

  async function save() {
    const view = await opened.save();
    const id = draft.was?.id;
    if (view && id && id !== flowId) {
      draft.moveTo(keyOf(id));
      if (!signal.aborted) location.replace(path`#/flows/${agentId}/${id}`);
    }
    return view;
  }

  async function remove() {
    const loss = "Callers can no longer start it. Runs that have begun go on.";
    if (!(await isSure(`Delete the flow ${flowId}?`, loss, "Delete"))) return;
    await owner("POST", route, { was: draft.was, now: null }).finally(opened.refresh);
    forget(keyOf(flowId));
    toast(`Deleted \`${flowId}\`.`);
    if (!signal.aborted) location.replace("#/flows");
  }

  async function duplicate() {
    const loss = "You have begun another new flow for this agent, and not saved it.";
    if (typed(keyOf("")) && !(await isSure("Replace your unsaved flow?", loss, "Replace"))) return;
    const taken = bench.view.flows.map(({ id }) => id);
    keepAsNew(keyOf(""), { ...draft.now, id: freeName(flowId, taken) });
    location.assign(path`#/flows/${agentId}`);
  }

  const names = h("div", "card stack", naming(draft));
  draft.on("replaced", () => refill(names, naming(draft)));
  const fixed = draft.now.wraps?.length ? agent.flows.find(({ id }) => id === flowId) : undefined;
  const steps = fixed
    ? { element: [h("p", "note info", WRAPS), graph(fixed)], redraw: () => draft.changed() }
    : canvas(bench);
  const form = h("div", "stack wide", names, warnings(draft), card("Steps", steps.element));
  const { conflicts, bar } = saving(draft, {
    form,
    describe: (conflict) => describe(draft, conflict),
    save: isEditable ? save : null,
  });
  const toml = asToml(draft);
  const [trying] = await Promise.all([isEditable && trial(bench, agentId, steps.redraw), draft.check()]);
  const more = [!fixed && button("Copy to a new flow", duplicate), isEditable && button("Delete this flow", remove)];
  return [
    toFlows,
    heading(flowId ? `Edit ${flowId}` : "Draw a flow", `For ${agent.name}. Dashed arrows carry results.`),
    !isEditable && h("p", "note info", prose(IN_THE_FILE)),
    opened.trouble,
    conflicts,
    h("div", "halves", form, h("div", "stack wide alongside", trying, toml, flowId && h("div", "actions", more))),
    bar,
  ];
}
