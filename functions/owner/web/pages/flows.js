/** @import { Context } from "../console/page.js" */
/** @import { Agent, Flow } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { graph } from "../console/graph.js";
import { heading } from "../console/page.js";
import { sessionPreview } from "../console/session-list.js";
import { h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { empty } from "../ui/states.js";

/** @param {Agent} agent */
const isEditable = ({ editable }) => editable.includes("flows");

/** @param {Agent} agent @param {Flow} flow */
async function flowWithRuns(agent, flow) {
  const none = empty("No runs yet", `A caller starts one by asking for \`${flow.id}\`.`);
  const runs = await sessionPreview(agent, { flow: flow.id }, none);
  const verb = isEditable(agent) ? "Edit" : "Open";
  const href = path`#/flows/${agent.id}/${flow.id}`;
  const link = h("a", { class: "button small", href, "aria-label": `${verb} ${flow.id}` }, verb);
  const title = h("div", "spread middle", h("h2", {}, flow.id), link);
  const drawn = h("section", "card stack", title, h("p", "quiet", `${agent.name}: ${flow.description}`), graph(flow));
  return h("div", "halves", drawn, h("section", "stack", h("h3", {}, `Runs of ${flow.id}`), runs));
}

/** @param {Agent[]} agents */
function drawing(agents) {
  const options = agents.map(({ id, name }) => [id, name]);
  const picker = select("agent", options, agents.find(isEditable)?.id);
  const link = h("a", "button primary", "Draw a flow");
  const point = () => link.setAttribute("href", path`#/flows/${picker.value}`);
  picker.addEventListener("change", point);
  point();
  return h("div", "pair drawing", agents.length > 1 && field("A new flow for", picker), link);
}

/** @param {Context} context */
export async function render({ agents, query }) {
  const asked = agents.filter(({ id }) => id === query.get("agent"));
  const shown = asked.length > 0 ? asked : agents;
  /** @type {Agent[]} */
  const described = await Promise.all(shown.map(({ id }) => owner("GET", path`agents/${id}`)));
  const flows = await Promise.all(described.flatMap((agent) => agent.flows.map((flow) => flowWithRuns(agent, flow))));
  const none = empty("No flows yet", "A flow joins tools, peers and people into one skill.");
  const title = heading("Flows", "Steps run from the top. Dashed arrows carry results.", drawing(described));
  return [title, flows.length > 0 ? flows : none];
}
