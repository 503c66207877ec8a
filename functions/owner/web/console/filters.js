// A list's filters: how they are read from the address, and how they are put to the server.

/** @import { AgentSummary } from "../wire.js" */
import { daysAfter, midnight } from "./days.js";

/** @typedef {Record<"q" | "agent" | "contact" | "kind" | "since" | "until" | "flow" | "all", string>} Filters */

/** It leaves out the years that a date field passes through as one is typed. @param {string} text */
export const dayOrNothing = (text) => (/^2\d{3}-\d\d-\d\d$/.test(text) && Date.parse(text) ? text : "");

/** @param {string} contact @param {string} agent */
export const isContactOf = (contact, agent) => contact.startsWith(`${agent}.`);

/**
 * An address can be old, mistyped or another owner's. What the server would refuse is left out.
 * @param {URLSearchParams} query @param {AgentSummary[]} agents @param {string[]} kinds
 * @param {"flow" | "all"} extra The filter that only this list has. @returns {Filters}
 */
export function readFilters(query, agents, kinds, extra) {
  /** @param {string} name */
  const given = (name) => query.get(name)?.trim() ?? "";
  const agent = agents.find(({ id }) => id === given("agent"))?.id ?? "";
  const hasContact = agents.some(({ id }) => isContactOf(given("contact"), id) && [id, ""].includes(agent));
  return {
    q: given("q").slice(0, 200),
    agent,
    contact: hasContact ? given("contact") : "",
    kind: kinds.includes(given("kind")) ? given("kind") : "",
    since: dayOrNothing(given("since")),
    until: dayOrNothing(given("until")),
    flow: "",
    all: "",
    [extra]: given(extra).slice(0, 64),
  };
}

/** The agents whose lists can hold a match. @param {AgentSummary[]} agents @param {Filters} filters */
export const agentsFor = (agents, { agent, contact }) =>
  agents.filter(({ id }) => (!agent || id === agent) && (!contact || isContactOf(contact, id)));

/** The filters that one agent's list takes. @param {Filters} filters */
export function forServer({ q, contact, kind, flow, since, until }) {
  const [first, last] = since && until && since > until ? [until, since] : [since, until];
  const [start, end] = [first, last && daysAfter(last, 1)].map((day) => day && midnight(day).toISOString());
  return { q, contact, kind, flow, since: start, until: end };
}

/** Whether anything but the choice of agent narrows the list. @param {Filters} filters */
export const isNarrowed = (filters) => Object.values(forServer(filters)).some(Boolean);
