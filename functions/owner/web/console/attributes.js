// A contact's attributes. Their names stay as they are written, since rules use them.

import { h } from "../ui/dom.js";
import { field, form, input, submit } from "../ui/forms.js";
import { keeping } from "../ui/typed.js";
import { facts } from "../ui/values.js";
import { owner, path } from "./api.js";
/** @import { Contact, Fields } from "../wire.js" */
import { parseExact } from "./exact.js";
import { card, toast } from "./page.js";

/** JSON is read as that, and anything else as text. Nothing is null, which removes the attribute. @param {string} text */
function readValue(text) {
  try {
    return parseExact(text.trim() || "null");
  } catch {
    return text.trim();
  }
}

/** Text is quoted only if it would be read as something else. @param {unknown} value */
const written = (value) =>
  typeof value === "string" && readValue(value) === value && !/[\r\n]/.test(value) ? value : JSON.stringify(value);

/** @param {string} id @param {[string, string][]} shown @param {() => unknown} refresh */
function editor(id, shown, refresh) {
  const verbatim = { autocapitalize: "off", spellcheck: "false" };
  return form(
    async (values, element) => {
      // Only what has changed is sent, so another owner's change to another attribute stands.
      const changed = shown.filter(([name, text]) => values[`attributes.${name}`] !== text);
      /** @type {Fields} */
      const attributes = Object.fromEntries(changed.map(([name]) => [name, readValue(values[`attributes.${name}`])]));
      const [name, value] = [values.name.trim(), values.value.trim()];
      if (Boolean(name) !== Boolean(value)) throw new Error("Give the new attribute both a name and a value.");
      if (name) attributes[name] = readValue(value);
      if (Object.keys(attributes).length === 0) return toast("Nothing has changed.");
      await owner("POST", path`contacts/${id}/attributes`, { attributes });
      element.reset();
      toast("The attributes are saved.");
      await refresh();
    },
    shown.map(([name, value]) => field(name, input(`attributes.${name}`, { value, ...verbatim }))),
    h("div", "columns", field("New attribute", input("name", verbatim)), field("Its value", input("value", verbatim))),
    h("p", "hint", 'Write 20 for a number, "20" for text, and [7, 8] for a list. Empty a value to remove it.'),
    h("div", "actions", submit("Save attributes")),
  );
}

/** @param {Pick<Contact, "id" | "attributes" | "isDeclared">} contact @param {() => unknown} refresh */
export function attributesCard({ id, attributes = {}, isDeclared }, refresh) {
  /** @type {[string, string][]} */
  const shown = Object.entries(attributes).map(([name, value]) => [name, written(value)]);
  const use = "Rules and your APIs read these facts about the contact.";
  return isDeclared
    ? card("Attributes", h("p", "hint", `${use} The agent's file sets them.`), facts(shown) || h("p", "quiet", "None."))
    : card("Attributes", h("p", "hint", use), keeping(`attributes.${id}`, editor(id, shown, refresh)));
}
