// The stack that with_stack.py started, and an upstream for its agents.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";

export const agentUrl = (agent) => `${process.env.POSTERN_URL}/a2a/p/${agent}`;

/** Throws unless the command exits 0. */
export async function postern(...args) {
  const { stdout } = await promisify(execFile)(process.env.POSTERN, [...args, "--json"], { maxBuffer: 2 ** 26 });
  return JSON.parse(stdout);
}

/** A loopback server that records each request and answers `{}`. */
export async function startUpstream() {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const bytes = await buffer(request);
    calls.push({ method, url, mediaType: headers["content-type"], bytes, body: bytes.toString() });
    response.writeHead(200, { "content-type": "application/json" }).end("{}");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, takeCalls: () => calls.splice(0) };
}

/** Calls `use` with a config folder whose only agent imports `document`. */
export async function withConfig(agent, document, upstream, use) {
  const folder = await mkdtemp(join(tmpdir(), "postern-openapi-"));
  const config = `
name = "${agent}"
enabled = true
rate_per_minute = 1000000

[tiers.trusted]
mode = "auto"
tools = ["*"]

[[apis]]
openapi = "${basename(document)}"
base_url = "${upstream.url}"
`;
  try {
    await mkdir(join(folder, "agents"));
    await copyFile(document, join(folder, "agents", basename(document)));
    await writeFile(join(folder, "agents", `${agent}.toml`), config);
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

export async function apply(agent, folder) {
  return (await postern("apply", folder)).find((change) => change.agent === agent);
}

export async function trustedKey(agent, ...scopes) {
  const flags = scopes.map((scope) => `--scope=${scope}`);
  return (await postern("key", "create", "--agent", agent, "--name", "Tester", "--tier", "trusted", ...flags)).key;
}

/** The card's text, once its signature has verified. */
export async function verifiedCard(agent, key) {
  await postern("card", "verify", agentUrl(agent), `--key=${key}`);
  return cardText(agent, key);
}

export async function cardText(agent, key) {
  const headers = { authorization: `Bearer ${key}` };
  const response = await fetch(`${agentUrl(agent)}/.well-known/agent-card.json`, { headers });
  assert.equal(response.status, 200);
  return response.text();
}

/** Calls one of the MCP gateway's tools, and returns its structured result. */
export async function callGateway(agent, key, name, input) {
  const response = await fetch(`${process.env.POSTERN_URL}/mcp/p/${agent}`, {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      authorization: `Bearer ${key}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
  });
  const body = await response.json();
  assert.ok(body.result, JSON.stringify(body));
  return body.result.structuredContent;
}
