// Shows each of an edit's faults at the nearest control, group or step.

/** @import { Fault } from "./draft.js" */
import { h, newId } from "../ui/dom.js";
import { explain } from "../ui/states.js";
import { prose } from "../ui/text.js";

/** @param {Element} control @param {(ids: string[]) => string[]} change */
function describe(control, change) {
  const ids = change(control.getAttribute("aria-describedby")?.split(" ") ?? []);
  if (ids.length > 0) control.setAttribute("aria-describedby", ids.join(" "));
  else control.removeAttribute("aria-describedby");
}

/** @param {HTMLElement} root */
function clear(root) {
  for (const note of root.querySelectorAll(".fault")) note.remove();
  for (const control of root.querySelectorAll("[aria-describedby*=fault-]")) {
    control.removeAttribute("aria-invalid");
    describe(control, (ids) => ids.filter((id) => !id.startsWith("fault-")));
  }
}

/** A fault that has no place goes at the top of `root`. @param {HTMLElement} root @param {Fault[]} faults */
export function markFaults(root, faults) {
  clear(root);
  const places = [...root.querySelectorAll("[data-field]")]
    .map((element) => ({ element, at: `now.${element.getAttribute("data-field")}` }))
    .reverse()
    .sort((a, b) => b.at.length - a.at.length);
  for (const { field, problem, remedy } of faults) {
    const place = places.find(({ at }) => field === at || field.startsWith(`${at}.`));
    const rest = place ? field.slice(place.at.length + 1) : field.replace(/^now\.?/, "");
    // A list is typed one item to a line.
    const subject = /^\d+$/.test(rest) ? `Line ${Number(rest) + 1}` : rest && `\`${rest}\``;
    const words = [subject ? `${subject}: ${problem}` : problem, remedy].filter(Boolean).map(explain).join(" ");
    const note = h("p", { class: "note bad fault", id: `fault-${newId()}` }, prose(words));
    if (place) place.element.append(note);
    else root.prepend(note);
    note.closest("details")?.setAttribute("open", "");
    const control = place?.element.querySelector(":scope > :is(input, textarea, select)");
    control?.setAttribute("aria-invalid", "true");
    if (control) describe(control, (ids) => [...ids, note.id]);
  }
}
