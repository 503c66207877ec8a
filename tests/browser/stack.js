// A fresh local stack with the example agents, and the callers that a test needs.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, open, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const OWNER = "owner@example.com";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const POSTERN = process.env.POSTERN ?? inRepository("target/debug/postern");
const PATIENCE_MS = 60_000;

// A developer's own settings may point at a real deployment.
const inherited = Object.entries(process.env).filter(([name]) => !/^(POSTERN|AWS)_/.test(name));
const ENV = { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: "true" };

/** Gives the first truthy thing that `look` finds. */
export async function eventually(look) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(100)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`this never held: ${look}`);
}

/** A loopback server on a free port. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

/** `settings` are more environment variables. */
export async function startStack(settings = {}) {
  const folder = await mkdtemp(join(tmpdir(), "postern-browser-"));
  const [data, logFile] = [join(folder, "data"), join(folder, "log")];
  const log = await open(logFile, "w");
  const dev = ["dev", "--offline", "--port", "0", "--data", data, "--config", inRepository("examples")];
  const child = spawn(POSTERN, dev, { env: { ...ENV, ...settings }, stdio: ["ignore", log.fd, log.fd] });
  const exited = once(child, "exit");
  process.on("exit", () => child.kill("SIGKILL"));
  await log.close();

  const { url, adminKey } = await eventually(async () => {
    if (child.exitCode !== null) assert.fail(`the stack did not start:\n${await readFile(logFile, "utf8")}`);
    return readFile(join(data, "dev.json"), "utf8")
      .then(JSON.parse)
      .catch(() => null);
  });

  async function call(path, key, body, method = body ? "POST" : "GET") {
    const headers = { "Content-Type": "application/json", "A2A-Version": "1.0" };
    if (key) headers.Authorization = `Bearer ${key}`;
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${path}: ${response.status} ${text}`);
    return JSON.parse(text);
  }

  async function postern(...args) {
    const env = { ...ENV, POSTERN_URL: url, POSTERN_TOKEN: adminKey };
    return (await promisify(execFile)(POSTERN, args, { env })).stdout;
  }

  const admin = (route, body, method) => call(`/api/owner/v1/${route}`, adminKey, body, method);

  /** What the holder of a key can do. `send` takes words, or a call such as `{skill, arguments}`. */
  const holding = (agent, key) => ({
    key,
    propose: (turn) => call("/api/a2a/v1/represent", key, turn),
    proposal: (session) => call(`/api/a2a/v1/represent/${session}`, key),
    task: (id) => call(`/a2a/p/${agent}/tasks/${id}`, key),
    async send(said, taskId) {
      const parts = [typeof said === "string" ? { text: said } : { data: said }];
      const message = { messageId: randomUUID(), role: "ROLE_USER", parts, taskId };
      return (await call(`/a2a/p/${agent}/message:send`, key, { message })).task;
    },
  });

  return {
    url,
    admin,
    postern,
    holding,
    signInLink: async (user) => (await postern("token", user, "--link", "--data", data)).match(/http\S+/)[0],
    taskLink: async (session, confirm = false) => (await admin(`sessions/${session}/links`, { confirm })).url,
    revoke: (keyId) => postern("key", "revoke", keyId),
    async contact(agent, name, tier = "trusted") {
      return holding(agent, (await admin(`agents/${agent}/keys`, { name, tier })).key);
    },
    async knock(agent, name, message) {
      const { key, taskId } = await call(`/a2a/p/${agent}/knock`, null, { name, message });
      return { ...holding(agent, key), taskId };
    },
    /** `beside` holds the text of each file that the agent's file names. */
    async addAgent(id, toml, beside = {}) {
      await mkdir(join(folder, id, "agents"), { recursive: true });
      const files = Object.entries({ [`${id}.toml`]: toml, ...beside });
      await Promise.all(files.map(([name, text]) => writeFile(join(folder, id, "agents", name), text)));
      await postern("apply", join(folder, id));
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      await rm(folder, { recursive: true });
    },
  };
}
