// Loads the part that an editor works on, and keeps its draft told of other owners' changes.

import { ownerExact } from "../console/exact.js";
/** @import { Fault } from "./draft.js" */
import { live } from "../ui/live.js";
import { Draft } from "./draft.js";

const LOOK_MS = 30_000;

/**
 * `view` is the route's first answer, and `save` gives its answer to the edit, as `Draft.save` does.
 * @template View, Part
 * @param {object} source
 * @param {string} source.key @param {string} source.route @param {AbortSignal} source.signal @param {Part} [source.blank]
 * @param {(view: View, like?: Part | null) => Part | null} source.partOf Finds the part that `like` is a state of.
 * @param {(now: Part, was: Part | null, view: View) => Fault[]} source.misfits
 * @param {(now: Part, checked: any) => Fault[]} [source.faultsIn]
 */
export async function openDraft({ key, route, signal, blank, partOf, misfits, faultsIn }) {
  /** @type {View[]} */
  const first = [];
  /** @type {(view: View) => unknown} */
  let show = (view) => first.push(view);
  const source = await live({
    load: () => ownerExact("GET", route),
    show: (view) => show(view),
    everyMs: LOOK_MS,
    signal,
  });
  const [view] = first;
  const saved = partOf(view);
  /** @type {Draft<Part, any>} */
  const draft = new Draft({
    key,
    route,
    saved,
    blank: /** @type {Part} */ (blank ?? saved),
    misfits: (now, was) => misfits(now, was, view),
    faultsIn,
  });
  show = (latest) => draft.loaded(partOf(latest, draft.was));

  async function save() {
    const answer = await draft.save(partOf);
    if (answer) source.set(answer);
    return answer;
  }
  return { view, draft, save, trouble: source.trouble, refresh: source.refresh };
}
