/** @import { Context } from "../console/page.js" */
/** @import { Agent, Flow } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { graph } from "../console/graph.js";
import { card, heading } from "../console/page.js";
import { sessionList } from "../console/session-list.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/states.js";

/** @param {Agent} agent @param {Flow} flow */
async function flowWithRuns(agent, flow) {
  const none = empty("No runs yet", `A caller starts one by asking for \`${flow.id}\`.`);
  const runs = await sessionList([agent], path`?flow=${flow.id}`, none);
  const drawn = card(flow.id, h("p", "quiet", `${agent.name}: ${flow.description}`), graph(flow));
  return h("div", "halves", drawn, h("section", "stack", h("h3", {}, `Runs of ${flow.id}`), runs));
}

/** @param {Context} context */
export async function render({ agents }) {
  /** @type {Agent[]} */
  const described = await Promise.all(agents.map(({ id }) => owner("GET", path`agents/${id}`)));
  const flows = await Promise.all(described.flatMap((agent) => agent.flows.map((flow) => flowWithRuns(agent, flow))));
  const none = empty(
    "No flows yet",
    "A flow joins tools, peers and people into one skill. Add one to an agent's file, and apply it.",
  );
  return [heading("Flows", "Steps run from the top. Dashed arrows carry results."), flows.length > 0 ? flows : none];
}
