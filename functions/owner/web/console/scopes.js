// What a key or an OAuth grant may do.

/** @import { Schemas } from "../wire.js" */
import { h } from "../ui/dom.js";
import { check, input } from "../ui/forms.js";

/** @typedef {Schemas["Scope"]} Scope */

/** @type {{scope: Scope, name: string, text: string}[]} */
const SCOPES = [
  { scope: "a2a", name: "A2A", text: "Send A2A messages" },
  { scope: "mcp:*", name: "MCP and proposals", text: "Make proposals, and use MCP" },
  { scope: "confirm", name: "Confirms writes", text: "Confirm writes (only for a client that asks a person)" },
];

/** @param {Scope[]} scopes */
export const scopeNames = (scopes) =>
  scopes.map((scope) => SCOPES.find((one) => one.scope === scope)?.name ?? scope).join(" · ");

/** @param {string} legend @param {Scope[]} ticked */
export const scopeBoxes = (legend, ticked) =>
  h(
    "fieldset",
    {},
    h("legend", {}, legend),
    SCOPES.map(({ scope, text }) => check(text, input(scope, { type: "checkbox", checked: ticked.includes(scope) }))),
  );

/** The server reads no scopes as the usual ones, so a form with none is refused. @param {Record<string, string>} values */
export function scopesIn(values) {
  const scopes = SCOPES.map(({ scope }) => scope).filter((scope) => scope in values);
  if (scopes.length === 0) throw new Error("Tick at least one thing that it may do.");
  return scopes;
}
