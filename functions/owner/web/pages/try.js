/** @import { Context } from "../console/page.js" */
/** @import { Agent, Decision, TermsSchema, Told, Trial } from "../wire.js" */
import { owner, path } from "../console/api.js";
import { advice, draft, inset } from "../console/item.js";
import { card, heading, perAgent } from "../console/page.js";
import { reply } from "../console/timeline.js";
import { callerFields, callerIn } from "../editors/caller.js";
import { fill, focus, h } from "../ui/dom.js";
import { field, form, input, select, submit, textarea } from "../ui/forms.js";
import { badge, empty, standing } from "../ui/states.js";
import { label, prose, quote } from "../ui/text.js";
import { keeping } from "../ui/typed.js";
import { data } from "../ui/values.js";

const TERM = "terms.";

/** @param {Decision} decision */
const understood = ({ skill, arguments: given, missing, choices = [], why }) =>
  inset(
    skill ? ["Understood as ", h("code", {}, skill)] : "No one skill was chosen",
    data(given),
    missing.length > 0 && h("p", {}, `Missing: ${missing.join(", ")}`),
    choices.length > 0 && h("p", {}, `Tied: ${choices.join(", ")}`),
    h("p", "hint", prose(why)),
  );

/** Each thing that a rule did is a stage of its own, and they share one title. @param {Trial["trace"]} trace */
function stages(trace) {
  const steps = [...new Set(trace.map(({ step }) => step))];
  return steps.map((step) => {
    const found = trace.filter((stage) => stage.step === step);
    const isDecided = found.some(({ decided }) => decided);
    const title = h("p", "row", h("b", {}, label(step)), isDecided && badge("Decided here", "info"));
    const details = found.map(({ detail }) => h("p", "hint", prose(detail)));
    return h("li", isDecided ? "decided" : "", title, details);
  });
}

/** @param {Trial} trial @param {string | undefined} words */
function outcome(trial, words) {
  // A proposal's own reply is the result of the task that carries it.
  const carried = /** @type {Told | undefined} */ (trial.reply.result);
  const told = carried?.outcome && carried.nextStep ? carried : trial.reply;
  const title = h("div", "spread middle", h("h2", {}, "The reply"), standing(told));
  return [
    h("section", "card stack", title, reply(told)),
    card(
      "How it was decided",
      words && quote(words, trial.decision?.evidence),
      trial.decision && understood(trial.decision),
      h("ol", "timeline", stages(trial.trace)),
    ),
    (trial.recommendation || trial.draft) &&
      card(
        "Your inbox would show",
        trial.draft && draft(trial.draft),
        trial.recommendation && advice(trial.recommendation),
      ),
  ];
}

/** None is required here: leaving one out is a thing to try. @param {TermsSchema} schema */
function termFields({ properties = {}, required = [] }) {
  const names = new Set([...required, ...Object.keys(properties)]);
  const fields = [...names].map((name) => {
    const { type, format } = properties[name] ?? {};
    const box = input(TERM + name, { type: format === "date" && "date", inputmode: type === "number" && "decimal" });
    return field(label(name) + (required.includes(name) ? "" : " (optional)"), box);
  });
  return [h("div", "columns", fields), field("Message (optional)", textarea("message", { rows: 2 }))];
}

/** @param {Record<string, string>} values */
function proposalIn(values) {
  const given = Object.entries(values).filter(([name, text]) => name.startsWith(TERM) && text !== "");
  const terms = Object.fromEntries(given.map(([name, text]) => [name.slice(TERM.length), text]));
  return { kind: values.kind, terms, message: values.message || undefined };
}

/** @param {string} id */
async function bench(id) {
  /** @type {[Agent, HTMLElement]} */
  const [{ kinds }, caller] = await Promise.all([owner("GET", path`agents/${id}`), callerFields(id)]);
  const proposals = Object.keys(kinds).map((kind) => [kind, `${label(kind)} proposal`]);
  const kind = select("kind", [...proposals, ["", "Words"]]);
  const sending = keeping(`try.${id}`, field("Send", kind));
  const said = h("div");
  const result = h(
    "div",
    "stack wide",
    empty("Nothing tried yet", "The reply and each step behind it will appear here."),
  );
  function ask() {
    const words = () => field("Words", textarea("words", { required: true }));
    const fields = h("div", "stack", kind.value ? termFields(kinds[kind.value].terms) : words());
    fill(said, keeping(`try.${id}.${kind.value}`, fields));
  }
  kind.addEventListener("change", ask);
  ask();

  const trying = form(
    async (values) => {
      const { words } = values;
      const body = { ...callerIn(values), ...(values.kind ? { proposal: proposalIn(values) } : { words }) };
      // An earlier reply must not pass for the answer to this.
      fill(result);
      fill(result, outcome(await owner("POST", path`agents/${id}/try`, body), words));
      focus(result.querySelector("h2"));
    },
    caller,
    sending,
    said,
    h("div", "actions", submit("Try it")),
  );
  return h("div", "halves", h("div", "card", trying), result);
}

/** @param {Context} context */
export async function render(context) {
  const { picker, body } = await perAgent(context, bench);
  return [heading("Try", "Be the caller. No write runs, and nobody's floor comparison is used.", picker), body];
}
