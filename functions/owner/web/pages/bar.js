/** @import { Context } from "../console/page.js" */
/** @import { Agent, Schemas } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { back, heading } from "../console/page.js";
import { barForm, misfits, nameOf } from "../editors/bar-form.js";
import { openDraft } from "../editors/open.js";
import { effectOf, rehearsal } from "../editors/rehearsal.js";
import { saving, settingInWords } from "../editors/saving.js";
import { focus, h } from "../ui/dom.js";
import { refill } from "../ui/live.js";
import { notice } from "../ui/states.js";
import { forget } from "../ui/typed.js";

/** @typedef {Schemas["BarView"]} View */

const IN_THE_FILE =
  "Its prices are private, so they are not shown here. " +
  'Whoever keeps the agent\'s file can let its owners see and change them, by adding `"represent"` to `editable`.';
const ONE_COMPARISON =
  "A new price gives nobody a second comparison with your limit. " +
  "If a contact has had theirs, their offers short of the ask come to you until their next one is due.";

/** @param {Context} context */
export async function render({ id, me, signal }) {
  /** @type {Agent} */
  const agent = await owner("GET", path`agents/${id}`);
  const [key, route, toAgent] = [`bar.${id}`, path`agents/${id}/bar`, back(path`#/agents/${id}`, agent.name)];
  if (Object.keys(agent.kinds).length === 0) {
    return [toAgent, notice("This agent has no bar", "It takes no proposals. A bar begins in the agent's file.")];
  }
  if (!agent.editable.includes("represent")) {
    forget(key);
    return [toAgent, notice("This bar is set in a file", IN_THE_FILE)];
  }

  /** @param {View} view */
  const partOf = (view) => view.bar;
  const { draft, trouble, save } = await openDraft({ key, route, partOf, misfits, signal });
  const recent = rehearsal(draft);
  const draw = () => barForm(draft, me.hasModel, () => focus(recent.querySelector("h2")));
  const form = h("div", "stack wide", draw());
  draft.on("replaced", () => refill(form, draw()));
  const { conflicts, bar } = saving(draft, {
    form,
    describe: ({ field, theirs, yours }) => ({
      name: nameOf(field),
      theirs: settingInWords(theirs),
      yours: settingInWords(yours),
    }),
    effect: () => effectOf(draft),
    save,
  });
  const beside = h("div", "stack wide alongside", recent, h("p", "note info", ONE_COMPARISON));
  await draft.check();
  const title = heading("Edit the bar", `What ${agent.name} accepts, counters, declines or brings to you.`);
  return [toAgent, title, trouble, conflicts, h("div", "halves", form, beside), bar];
}
