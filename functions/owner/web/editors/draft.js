// An edit that has not been saved: a part of an agent's config as it was loaded, and as the person wants it.

import { copy, isSame, isTable, ownerExact, parseExact } from "../console/exact.js";
/** @import { Schemas } from "../wire.js" */
import { hasStatus } from "../http.js";
import { forget, keep, typed } from "../ui/typed.js";

/** @typedef {Schemas["EditFault"]} Fault */
/** @typedef {Pick<Schemas["BarCheck"], "faults" | "conflicts" | "rebased">} Check */
/** @typedef {"replaced" | "changed" | "checked"} Happening After `replaced`, `now` is another object. */

/** A check waits for a pause in the typing. */
const PAUSE_MS = 300;

/**
 * `whole`, with `value` at a dotted path. A name may itself hold dots, as a condition's does.
 * @param {any} whole @param {string} field @param {unknown} value @returns {any}
 */
function withValue(whole, field, value) {
  if (field === "") return value;
  const [name, ...rest] = field.split(".");
  if (rest.length > 0 && (isTable(whole[name]) || Array.isArray(whole[name]))) {
    withValue(whole[name], rest.join("."), value);
  } else if (value === null) delete whole[field];
  else whole[field] = value;
  return whole;
}

/** Keeps a part as an edit that adds it, for the editor that opens `key`. @param {string} key @param {unknown} now */
export const keepAsNew = (key, now) => keep(key, JSON.stringify({ was: null, now }));

/** @template Part @template {Check} Checked */
export class Draft {
  /** @type {Checked | null} The server's last word, which may be about an earlier state. */
  checked = null;
  /** @type {unknown} Why the last check got no answer. */
  trouble = null;
  #events = new EventTarget();
  #checkedText = "";
  #checks = 0;
  #pause = 0;

  /**
   * @param {object} about
   * @param {string} about.key Where it is kept. @param {string} about.route Where it is saved.
   * @param {Part | null} about.saved @param {Part} about.blank What a new part starts as.
   * @param {(now: Part, was: Part | null) => Fault[]} about.misfits The faults that need no server.
   * @param {(now: Part, checked: Checked) => Fault[]} [about.faultsIn] The server's, at their places in `now`.
   */
  constructor(about) {
    this.about = about;
    const kept = parseExact(typed(about.key) ?? "null");
    /** @type {Part | null} */
    this.was = kept ? kept.was : about.saved;
    /** @type {Part} The controls change this in place, so whatever they do not show stays as it is. */
    this.now = kept ? kept.now : copy(about.saved ?? about.blank);
  }

  get edit() {
    return { was: this.was, now: this.now };
  }

  get isChanged() {
    return !isSame(this.now, this.was ?? this.about.blank);
  }

  get faults() {
    const own = this.about.misfits(this.now, this.was);
    const found = this.checked ? (this.about.faultsIn?.(this.now, this.checked) ?? this.checked.faults) : [];
    return [...own, ...found.filter(({ field }) => own.every((fault) => fault.field !== field))];
  }

  /** @param {Happening} happening @param {() => void} listener */
  on(happening, listener) {
    this.#events.addEventListener(happening, listener);
  }

  /** @param {Happening} happening */
  #tell(happening) {
    this.#events.dispatchEvent(new Event(happening));
  }

  /** Call it after changing `now`, or drawing its controls again. */
  changed() {
    const text = JSON.stringify(this.edit);
    if (this.isChanged) keep(this.about.key, text);
    else forget(this.about.key);
    this.#tell("changed");
    clearTimeout(this.#pause);
    if (text !== this.#checkedText) this.#pause = setTimeout(() => this.check(), PAUSE_MS);
  }

  /** Checks it, unless it has been checked as it stands. */
  async settle() {
    if (JSON.stringify(this.edit) !== this.#checkedText) await this.check();
  }

  async check() {
    clearTimeout(this.#pause);
    const [mine, text] = [++this.#checks, JSON.stringify(this.edit)];
    this.#checkedText = "";
    const [checked, trouble] = await ownerExact("POST", `${this.about.route}/check`, this.edit).then(
      (answer) => [answer, null],
      (error) => [null, error],
    );
    if (mine !== this.#checks) return;
    [this.checked, this.trouble, this.#checkedText] = [checked, trouble, checked ? text : ""];
    this.#tell("checked");
  }

  /** @param {Part | null} was @param {Part | null} now */
  #replace(was, now) {
    [this.was, this.now] = [was, copy(now ?? this.about.blank)];
    if (this.checked) this.checked = { ...this.checked, faults: [], conflicts: [] };
    [this.#checkedText, this.#checks] = ["", this.#checks + 1];
    this.#tell("replaced");
    this.changed();
  }

  discard() {
    this.#replace(this.about.saved, this.about.saved);
  }

  /** Takes the part as the server now has it. An edit keeps its `was`, and may now conflict. @param {Part | null} saved */
  loaded(saved) {
    if (isSame(saved, this.about.saved)) return;
    this.about.saved = saved;
    if (this.isChanged || saved === null) this.check();
    else this.discard();
  }

  /** Ends the conflicts that are shown. Each person's other changes stand. @param {"yours" | "theirs"} side */
  async resolve(side) {
    const [shown, text] = [this.checked?.conflicts, JSON.stringify(this.edit)];
    await this.check();
    if (this.trouble) throw this.trouble;
    const { conflicts, rebased } = this.checked ?? {};
    /** @param {Check["conflicts"]} [all] */
    const theirs = (all) => all?.map((conflict) => [conflict.field, conflict.theirs]);
    // Nobody overrules a change that they have not seen, and nothing typed meanwhile is dropped.
    if (!conflicts || !rebased || !isSame(theirs(shown), theirs(conflicts))) return;
    if (text !== JSON.stringify(this.edit)) return;
    const lost = side === "theirs" ? conflicts : [];
    const now = lost.reduce((mine, conflict) => withValue(mine, conflict.field, conflict.theirs), rebased.now);
    this.about.saved = /** @type {Part | null} */ (rebased.was);
    this.#replace(this.about.saved, /** @type {Part | null} */ (now));
  }

  /**
   * Gives the server's answer, or null if faults or conflicts are in the way.
   * @template View
   * @param {(view: View, sent: Part) => Part | null} partOf @returns {Promise<View | null>}
   */
  async save(partOf) {
    if (this.about.misfits(this.now, this.was).length > 0) return null;
    const sent = copy(this.edit);
    try {
      const view = await ownerExact("POST", this.about.route, sent);
      this.about.saved = partOf(view, sent.now);
      // What was typed while it was on its way is the next edit.
      if (isSame(this.now, sent.now)) this.discard();
      else this.#replace(sent.now, this.now);
      return view;
    } catch (error) {
      if (!hasStatus(error, 400) && !hasStatus(error, 409)) throw error;
      await this.check();
      if (this.faults.length > 0 || this.checked?.conflicts.length) return null;
      throw error;
    }
  }

  /** Keeps it under another key from now on. @param {string} key */
  moveTo(key) {
    forget(this.about.key);
    this.about.key = key;
    this.changed();
  }
}
