// The owner's side of the stack that with_stack.py started.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";

export const url = process.env.POSTERN_URL;
export const jwksUrl = new URL(`${url}/a2a/.well-known/jwks.json`);

// Without the trailing slash, the SDK's resolver drops the agent's name from the path.
export function agentUrl(agent) {
  return `${url}/a2a/p/${agent}/`;
}

export function postern(...args) {
  return JSON.parse(execFileSync(process.env.POSTERN, ["--json", ...args], { timeout: 30_000 }));
}

// A key for a new contact, because one contact's offers affect the answers to its later ones.
export function newKey(agent, ...options) {
  return postern("key", "create", "--agent", agent, "--name", randomUUID(), ...options).key;
}

export function ownerAccepts(taskId) {
  const item = postern("inbox", "list").find(({ sessionId }) => sessionId === taskId);
  postern("inbox", "decide", item.id, "accept");
}

let days = 0;

// Ada takes one booking a day, and closes no dates in summer.
export function freeDate() {
  days += 1;
  return new Date(Date.UTC(new Date().getUTCFullYear() + 1, 5, days)).toISOString().slice(0, 10);
}
