// Usage: node bench.js DOCUMENT
//
// Applies GitHub's REST description, and routes requests in words to a loopback upstream.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { agentUrl, apply, startUpstream, trustedKey, verifiedCard, withConfig } from "./stack.js";

const AGENT = "github";
const APPLY_LIMIT_MS = 30_000;
const REPO = "/repos/octocat/hello-world";
// The words, and either the call that they should make or the tool that should wait for confirmation.
const REQUESTS = [
  ["List the issues of repository octocat/hello-world", `GET ${REPO}/issues`],
  ["Get issue 42 in octocat/hello-world", `GET ${REPO}/issues/42`],
  ["Show me pull request 7 in octocat/hello-world", `GET ${REPO}/pulls/7`],
  ["Get the user octocat", "GET /users/octocat"],
  ["List the branches of octocat/hello-world", `GET ${REPO}/branches`],
  ["Get the latest release of octocat/hello-world", `GET ${REPO}/releases/latest`],
  ["Delete the repository octocat/hello-world", "confirmation repos/delete"],
];

async function timed(work) {
  const start = performance.now();
  return [await work(), Math.round(performance.now() - start)];
}

/** The stack's CPU time so far, on Linux. It counts the embedded DynamoDB too, in ticks of 10 ms. */
function cpuMs() {
  const fields = readFileSync(`/proc/${process.env.STACK_PID}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

async function say(key, text) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const response = await fetch(agentUrl(AGENT), {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "a2a-version": "1.0", "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } }),
  });
  const body = await response.json();
  assert.ok(body.result, JSON.stringify(body));
  return body.result.task;
}

const upstream = await startUpstream();
const [applied, applyMs] = await withConfig(AGENT, process.argv[2], upstream, (folder) =>
  timed(() => apply(AGENT, folder)),
);
console.log(`apply: ${applyMs} ms, ${applied.tools} tools, ${applied.skipped.length} skipped`);
for (const { operation, reason } of applied.skipped) console.log(`  ${operation}: ${reason}`);

// Requests come before the card, so that the first one pays for loading the tools.
const key = await trustedKey(AGENT);
const times = [];
const cpu = [cpuMs()];
const misrouted = [];
for (const [words, expected] of REQUESTS) {
  const [{ status, metadata }, ms] = await timed(() => say(key, words));
  const calls = upstream.takeCalls().map(({ method, url }) => `${method} ${url}`);
  const outcome = calls.join(", ") || `${metadata.waitingFor ?? status.state} ${metadata.decision?.skill}`;
  times.push(ms);
  cpu.push(cpuMs());
  if (outcome !== expected) misrouted.push(words);
  console.log(`${outcome === expected ? "ok " : "BAD"} ${words} -> ${outcome} (${ms} ms)`);
}
const warm = times.slice(1).sort((a, b) => a - b);
console.log(`requests: first ${times[0]} ms (${cpu[1] - cpu[0]} ms of CPU), warm median ${warm[warm.length >> 1]} ms`);
console.log(`card: ${Buffer.byteLength(await verifiedCard(AGENT, key))} bytes, verified`);

assert.ok(applyMs < APPLY_LIMIT_MS, `apply must take less than ${APPLY_LIMIT_MS} ms`);
assert.deepEqual(misrouted, []);
