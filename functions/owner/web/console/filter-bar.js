// The search box and the filters over a list. What is chosen is kept in the address.

/** @import { Filters } from "./filters.js" */
/** @import { Context } from "./page.js" */
/** @import { Shortcut } from "./shortcuts.js" */
/** @import { Contact } from "../wire.js" */
import { hasStatus } from "../http.js";
import { fill, focus, h, newId } from "../ui/dom.js";
import { button, field, input, onPause, select } from "../ui/forms.js";
import { setQuery } from "./address.js";
import { owner, path } from "./api.js";
import { contactPicker } from "./contact-picker.js";
import { spoken } from "./days.js";
import { agentsFor, dayOrNothing, isContactOf, readFilters } from "./filters.js";
import { agentName, selfNamed, toast } from "./page.js";

const NONE = { q: "", agent: "", contact: "", kind: "", since: "", until: "", flow: "" };

/** @param {string} day */
const dateName = (day) => spoken(day, { dateStyle: "medium" });

/** @param {string} id @returns {Promise<Contact | null>} */
const contactOrNull = (id) =>
  owner("GET", path`contacts/${id}`).catch((error) => {
    if (hasStatus(error, 400) || hasStatus(error, 404)) return null;
    throw error;
  });

/**
 * @param {Context} context @param {Record<string, string>} kinds The name of each kind.
 * @param {"flow" | "all"} extra The filter that only this list has. @param {() => unknown} onChange
 */
export async function filterBar({ agents, query, signal }, kinds, extra, onChange) {
  const filters = readFilters(query, agents, Object.keys(kinds), extra);
  let contact = filters.contact ? await contactOrNull(filters.contact) : null;
  if (!contact) filters.contact = "";
  if (!contact && query.get("contact")) toast("That contact was not found, so everyone is listed.");

  const boxes = {
    q: input("q", { type: "search", maxlength: 200, "aria-label": "Search", placeholder: "Name or words" }),
    agent: select("agent", [["", "All agents"], ...agents.map(({ id, name }) => [id, name])]),
    kind: select("kind", [["", "All kinds"], ...Object.entries(kinds)]),
    since: input("since", { type: "date" }),
    until: input("until", { type: "date" }),
  };
  const picker = contactPicker(() => agentsFor(agents, { ...filters, contact: "" }), pick, signal);
  const panel = h(
    "div",
    { class: "card stack", id: newId(), hidden: true },
    h(
      "div",
      "columns",
      agents.length > 1 && field("Agent", boxes.agent),
      field("Kind", boxes.kind),
      field("From", boxes.since),
      field("To", boxes.until),
    ),
    picker,
  );
  const opener = button("Filters", () => open(opener.ariaExpanded !== "true"), { "aria-controls": panel.id });
  const chips = h("div", "panel row chips");

  /** @param {boolean} isOpen */
  function open(isOpen) {
    panel.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
  }

  /** @param {Contact} picked */
  function pick(picked) {
    contact = picked;
    open(false);
    opener.focus();
    change({ contact: picked.id });
  }

  /** Takes filters off. The button that asked goes with them, so the keyboard moves. @param {Partial<Filters>} none */
  function clear(none = NONE) {
    change(none);
    fillBoxes();
    opener.focus();
  }

  function fillBoxes() {
    for (const [name, box] of Object.entries(boxes)) box.value = filters[/** @type {keyof Filters} */ (name)];
  }

  function show() {
    const { agent, kind, since, until, flow } = filters;
    const chosen = Object.entries({
      agent: agent && agentName(agents, agent),
      contact: filters.contact && contact && [h("bdi", {}, contact.name), selfNamed(contact)],
      flow: flow && `Flow ${flow}`,
      kind: kinds[kind],
      since: since && `From ${dateName(since)}`,
      until: until && `To ${dateName(until)}`,
    }).filter(([, text]) => text);
    fill(
      chips,
      chosen.map(([name, text]) => button([h("span", "unseen", "Remove filter: "), text], () => clear({ [name]: "" }))),
    );
    // The address may be another page's by now.
    if (!signal.aborted) setQuery(filters);
  }

  /** @param {Partial<Filters>} changes */
  function change(changes) {
    const before = JSON.stringify(filters);
    Object.assign(filters, changes);
    if (filters.agent && !isContactOf(filters.contact, filters.agent)) filters.contact = "";
    if (JSON.stringify(filters) === before) return;
    show();
    onChange();
  }

  onPause(boxes.q, signal, () => change({ q: boxes.q.value.trim() }));
  // Enter leaves the box, so that a phone's keyboard closes and the shortcuts work.
  boxes.q.addEventListener(
    "keydown",
    ({ key, isComposing }) => key === "Enter" && !isComposing && focus(chips.parentElement),
  );
  boxes.agent.addEventListener("change", () => change({ agent: boxes.agent.value, flow: "" }));
  boxes.kind.addEventListener("change", () => change({ kind: boxes.kind.value }));
  for (const box of [boxes.since, boxes.until]) {
    box.addEventListener("change", () => change({ [box.name]: dayOrNothing(box.value) }));
  }
  open(false);
  fillBoxes();
  show();
  const parts = [h("div", "spread", boxes.q, opener), panel, chips];
  return {
    element: h("div", { role: "search", class: "stack tight filters", "data-repeatable": true }, parts),
    /** @type {Readonly<Filters>} It changes in place. */
    filters,
    change,
    clearButton: () => button("Clear the filters", clear),
    /** @type {Shortcut} */
    shortcut: ["/", "Search", () => boxes.q.focus()],
  };
}
