// Postern as the conformance suite needs it: with the suite's tools, a prompt owner, and no credential to give.

import { execFile } from "node:child_process";
import { request as forward } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { serve } from "../../browser/stack.js";
import { newKey, url } from "../js/stack.js";
import { serveFixtures } from "./fixtures.js";

const AGENT = "fixtures";

async function asOwner(route, body) {
  const headers = { Authorization: `Bearer ${process.env.POSTERN_TOKEN}`, "Content-Type": "application/json" };
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  return (await fetch(`${url}/api/owner/v1/${route}`, options)).json();
}

/** Answers each `Wait N s` once it is that old. */
async function answerWaits(signal) {
  for (; !signal.aborted; await pause(100)) {
    for (const item of (await asOwner(`agents/${AGENT}/inbox`)).items) {
      const seconds = JSON.stringify(item).match(/Wait (\d+) s/)?.[1];
      const isDue = Date.now() >= Date.parse(item.createdAt) + seconds * 1000;
      if (isDue) await asOwner(`inbox/${item.id}`, { action: "respond", text: "Done" });
    }
  }
}

/** Adds the key. Any `Origin` but the proxy's own goes through as it came. */
const withKey = (key) => (request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${key}` };
  if (headers.origin === `http://127.0.0.1:${request.socket.localPort}`) headers.origin = url;
  const onward = forward(`${url}/mcp/p/${AGENT}`, { method: request.method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward).on("error", () => response.destroy());
};

export async function startGateway() {
  const fixtures = await serve(serveFixtures);
  // Not `postern()`, which would block this process while the stack lists the fixtures' tools.
  const apply = ["apply", fileURLToPath(new URL(".", import.meta.url)), `--var=FIXTURES_URL=${fixtures.url}/mcp`];
  await promisify(execFile)(process.env.POSTERN, apply);
  const proxy = await serve(withKey(newKey(AGENT, "--tier=trusted", "--scope=mcp:*", "--scope=confirm")));
  const leave = new AbortController();
  const owner = answerWaits(leave.signal);
  return {
    url: `${proxy.url}/mcp`,
    async stop() {
      leave.abort();
      await owner;
      proxy.stop();
      fixtures.stop();
    },
  };
}
