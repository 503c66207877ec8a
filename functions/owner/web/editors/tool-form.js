// What a step that calls a tool needs: the tool, and where each argument comes from.

import { isTable } from "../console/exact.js";
/** @import { Schemas } from "../wire.js" */
/** @import { Bench } from "./flow-parts.js" */
/** @import { Step } from "./mentions.js" */
import { h } from "../ui/dom.js";
import { check, input, select, textarea, toggle } from "../ui/forms.js";
import { asText } from "../ui/values.js";
import { changing, controlsOf, placeOf } from "./controls.js";
import { optionsOf, wordsSetting } from "./flow-parts.js";
import { literal, typeName } from "./literals.js";
import { onlyMention } from "./mentions.js";

/** No path holds a brace. */
const TYPED = "{typed}";

/** @param {Bench} bench @param {Step} step @param {string} at @param {string[]} paths @param {Schemas["ArgumentView"]} argument */
function argumentSetting({ draft }, step, at, paths, { name, type, isRequired }) {
  const { setting } = controlsOf(draft);
  const path = `${at}.arguments.${name}`;
  const first = step.arguments[name];
  const mention = onlyMention(first);
  const isNested = isTable(first) || Array.isArray(first);
  let source = mention ?? (first === undefined ? "" : TYPED);
  let text = source === TYPED ? asText(first) : "";
  const options = [
    ["", isRequired ? "Ask the caller for it" : "Leave it out"],
    ...optionsOf([...new Set([...paths, ...(mention ? [mention] : [])])]),
    [TYPED, "What I type here"],
  ];

  function set() {
    if (source === "") delete step.arguments[name];
    else step.arguments[name] = source === TYPED ? literal(text, type) : `{{${source}}}`;
  }
  /** @param {string} typed */
  function retype(typed) {
    text = typed;
    set();
  }
  return changing((again) => {
    /** @param {string} chosen */
    const choose = (chosen) => {
      source = chosen;
      set();
      again();
    };
    const list = setting(`Argument: ${name}`, select(`${path}.source`, options), source, choose);
    if (source !== TYPED) return placeOf(path, list);
    const box = isNested || text.includes("\n") ? textarea(path, { class: "mono" }) : input(path);
    const hint = `${typeName(type) || "Any value"}. An earlier value is written as \`{{step.field}}\`.`;
    return [list, setting(`Value of ${name}`, box, text, retype, hint)];
  });
}

/** @param {Bench} bench @param {Step} step @param {string} at @param {string[]} paths */
export function toolForm(bench, step, at, paths) {
  const { draft, view } = bench;
  const { bound, setting } = controlsOf(draft);
  const chosen = () => view.tools.find(({ id }) => id === step.tools[0]);
  const hasWords = () => typeof step.prompt === "string";
  const ids = [...new Set([...view.tools.map(({ id }) => id), ...step.tools])];
  const options = ids.map((id) => [id, view.tools.find((tool) => tool.id === id)?.writes ? `${id} (writes)` : id]);
  /** Passing over a tool in the list must not lose what was given for another. */
  let given = step.arguments;
  let words = step.prompt ?? "";

  /** @param {string[]} tools @param {boolean} isRouted */
  function use(tools, isRouted) {
    [given, words] = [{ ...given, ...step.arguments }, step.prompt ?? words];
    for (const { name } of hasWords() ? [] : (chosen()?.arguments ?? [])) {
      if (!(name in step.arguments)) delete given[name];
    }
    Object.assign(step, { tools, prompt: isRouted ? words : null });
    const kept = isRouted ? [] : (chosen()?.arguments ?? []).filter(({ name }) => name in given);
    step.arguments = Object.fromEntries(kept.map(({ name, type }) => [name, literal(asText(given[name]), type)]));
  }

  /** @param {() => void} again */
  function direct(again) {
    const tool = chosen();
    const strange = Object.keys(step.arguments).filter((name) => !tool?.arguments.some((own) => own.name === name));
    const all = [...(tool?.arguments ?? []), ...strange.map((name) => ({ name, type: null, isRequired: false }))];
    /** @param {string} id */
    const choose = (id) => {
      use([id], false);
      again();
    };
    return [
      setting("Tool", select(`${at}.tools`, options), step.tools[0] ?? "", choose, tool?.purpose),
      all.map((argument) => argumentSetting(bench, step, at, paths, argument)),
    ];
  }

  /** @param {() => void} again */
  function routed(again) {
    const lists = [...step.tools, ""].map((id, place) => {
      /** @param {string} other */
      const choose = (other) => {
        const tools = [...step.tools.slice(0, place), other, ...step.tools.slice(place + 1)];
        use([...new Set(tools.filter(Boolean))], true);
        again();
      };
      const list = select(`${at}.tools.${place}`, place > 0 ? [["", "None"], ...options] : options);
      return setting(place > 0 ? "Or this tool" : "Tool", list, id, choose);
    });
    const hint = "These choose the tool and its arguments. A caller's words here could name other arguments.";
    /** @param {string} text */
    const set = (text) => Object.assign(step, { prompt: text });
    const prompt = wordsSetting(draft, paths, { label: "Words", path: `${at}.prompt`, text: words, set, hint });
    return [placeOf(`${at}.tools`, h("div", "stack", lists)), prompt];
  }

  return changing((again) => {
    const isRouted = hasWords();
    const routes = bound(toggle(`${at}.routed`, isRouted), () => {
      use(step.tools.slice(0, 1), !isRouted);
      again();
    });
    return [isRouted ? routed(again) : direct(again), check("Let words choose among tools", routes)];
  });
}
