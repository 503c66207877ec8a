// What stands around a flow's graph: its name, and what a check says of it.

/** @import { Schemas } from "../wire.js" */
/** @import { FlowDraft } from "./flow-parts.js" */
/** @import { Flow } from "./mentions.js" */
import { aboutStep } from "../console/graph.js";
import { card, toast } from "../console/page.js";
import { h } from "../ui/dom.js";
import { button, input, textarea } from "../ui/forms.js";
import { redrawing } from "../ui/live.js";
import { label, prose } from "../ui/text.js";
import { folded } from "../ui/values.js";
import { controlsOf } from "./controls.js";
import { settingInWords } from "./saving.js";

/** @param {FlowDraft} draft */
export function naming(draft) {
  const { setting } = controlsOf(draft);
  const flow = draft.now;
  /** @param {"id" | "description"} name @returns {(text: string) => void} */
  const sets = (name) => (text) => Object.assign(flow, { [name]: text.trim() });
  const [name, description] = [
    input("id", { autocapitalize: "off", readonly: draft.was !== null }),
    textarea("description", { rows: 2 }),
  ];
  const use = draft.was ? "so it cannot change" : "as in `stopShipment`. It cannot change once it is saved";
  return [
    setting("Flow name", name, flow.id, sets("id"), `Callers ask for it by this, ${use}.`),
    setting("Description", description, flow.description, sets("description"), "It is on the agent's card."),
  ];
}

/** @param {FlowDraft} draft */
export function warnings(draft) {
  const element = h("div", { class: "stack panel", role: "status" });
  const show = redrawing(element, (/** @type {string[]} */ all) => all.map((one) => h("p", "note wait", prose(one))));
  draft.on("checked", () => show(draft.checked?.warnings ?? []));
  return element;
}

/** @param {FlowDraft} draft */
export function asToml(draft) {
  const text = h("pre", { tabindex: 0 });
  draft.on("checked", () => {
    text.textContent = draft.checked?.toml ?? "Mend what is marked in the flow to see it.";
  });
  const copy = button("Copy as TOML", async () => {
    await draft.settle();
    if (draft.trouble) throw draft.trouble;
    if (!draft.checked?.toml || draft.faults.length > 0) throw new Error("mend what is marked in the flow first");
    await navigator.clipboard.writeText(draft.checked.toml);
    toast("Copied.");
  });
  return card("For the agent's file", h("div", "actions", copy), folded("Show the TOML", text));
}

/** @param {FlowDraft} draft @param {Schemas["EditConflict"]} conflict */
export function describe(draft, { field, theirs, yours }) {
  if (field === "") return { name: "The whole flow", theirs: "Deleted", yours: "Kept, with your changes" };
  /** @param {any} value */
  const steps = (value) =>
    value.map((/** @type {Flow["steps"][number]} */ step) => [h("b", {}, step.id), aboutStep(step)]);
  if (field === "steps") return { name: "The steps", theirs: steps(theirs), yours: steps(yours) };
  const [, place, rest = field] = field.match(/^steps\.(\d+)\.(.*)$/) ?? [];
  const merged = /** @type {Flow | undefined} */ (draft.checked?.rebased?.now);
  const name = place ? `Step ${merged?.steps[Number(place)]?.id}: ${rest}` : label(rest);
  return { name, theirs: settingInWords(theirs), yours: settingInWords(yours) };
}

/**
 * The server counts steps in the flow as it would be saved, which may hold another owner's new ones.
 * @param {Flow} now @param {Schemas["FlowCheck"]} checked
 */
export function faultsIn(now, { faults, view }) {
  /** @param {string} place */
  function own(place) {
    const found = now.steps.findIndex(({ id }) => id === view?.steps[Number(place)]?.id);
    return found < 0 ? place : String(found);
  }
  return faults.map((fault) => ({ ...fault, field: fault.field.replace(/(?<=^now\.steps\.)\d+/, own) }));
}
