// Typed tools, with the official TypeScript MCP client as a caller.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { freeDate, newKey, ownerAccepts, postern, url } from "./stack.js";

const CURRENT = "2026-07-28";
const OFTEN = { pollIntervalMs: 100 };

/** `answers` are what the person does with each form in turn. The forms are kept in the client's `forms`. */
async function connect(t, agent, { version = CURRENT, scopes = ["mcp:*"], answers, extensions } = {}) {
  const negotiation =
    version === CURRENT ? { versionNegotiation: { mode: "auto" } } : { supportedProtocolVersions: [version] };
  const capabilities = answers ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "interop", version: "1.0.0" }, { ...negotiation, capabilities, extensions });
  const forms = [];
  if (answers) client.setRequestHandler("elicitation/create", ({ params }) => answers[forms.push(params) - 1]);
  const key = newKey(agent, "--tier=trusted", ...scopes.map((scope) => `--scope=${scope}`));
  const authProvider = { token: async () => key };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp/p/${agent}`), { authProvider }));
  t.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), version);
  return Object.assign(client, { forms });
}

async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, JSON.stringify(result));
  return result.structuredContent;
}

const accept = (content) => ({ action: "accept", content });
const statusOf = async (shop, id) => (await call(shop, "getOrder", { id })).result.status;
const booking = (fee) => ({ represents: "Tagus Festival", terms: { fee, date: freeDate(), city: "Lisbon" } });

for (const version of ["2025-06-18", "2025-11-25", CURRENT]) {
  test(`${version}: each skill is a tool with a schema, and a call gives its result or its failure`, async (t) => {
    const shop = await connect(t, "shop", { version });
    const tools = Object.fromEntries((await shop.listTools()).tools.map((tool) => [tool.name, tool]));

    const skills = ["listOrders", "getOrder", "cancelOrder", "stopShipment"];
    assert.deepEqual(Object.keys(tools), ["ask", "answer", "confirm", ...skills]);
    const { properties, required } = tools.getOrder.inputSchema;
    assert.deepEqual([properties.id.type, required], ["integer", ["id"]]);
    assert.deepEqual(
      skills.map((name) => tools[name].annotations.readOnlyHint),
      [true, true, false, false],
    );
    assert.equal(await statusOf(shop, 7), "shipped");
    assert.equal((await shop.callTool({ name: "getOrder", arguments: { id: 404 } })).isError, true);
    await assert.rejects(call(shop, "deleteOrder", {}), { code: -32602 });
  });

  test(`${version}: a typed proposal is countered, and the counter taken`, async (t) => {
    const ada = await connect(t, "ada", { version });
    const { tools } = await ada.listTools();
    const { terms } = tools.find(({ name }) => name === "propose_booking").inputSchema.properties;
    assert.deepEqual(terms.required, ["fee", "date", "city"]);

    const { taskId, result } = await call(ada, "propose_booking", booking(3000));
    assert.equal(result.outcome, "countered");
    assert.equal((await call(ada, "answer", { taskId, arguments: { accept: true } })).result.outcome, "accepted");
  });
}

test("before 2026-07-28, a missing value is asked for in the result, even if the client has forms", async (t) => {
  const shop = await connect(t, "shop", { version: "2025-11-25", answers: [] });

  const { isError, structuredContent } = await shop.callTool({ name: "getOrder", arguments: {} });
  const { taskId, decision } = structuredContent;
  assert.deepEqual([isError, decision.missing, shop.forms], [true, ["id"], []]);
  assert.equal((await call(shop, "answer", { taskId, arguments: { id: 7 } })).result.status, "shipped");
});

test("a missing value and a confirmation are elicited, and the write runs", async (t) => {
  const answers = [accept({ id: 8 }), accept({ confirm: true })];
  const shop = await connect(t, "shop", { scopes: ["mcp:*", "confirm"], answers });

  assert.equal((await call(shop, "cancelOrder", {})).state, "TASK_STATE_COMPLETED");
  const [value, confirmation] = shop.forms;
  assert.equal(value.requestedSchema.properties.id.type, "integer");
  assert.match(confirmation.message, /cancelOrder.*"id":8/);
  assert.equal(await statusOf(shop, 8), "cancelled");
});

for (const [what, answer, state] of [
  ["declined", { action: "decline" }, "TASK_STATE_CANCELED"],
  ["sent unticked", accept({ confirm: false }), "TASK_STATE_CANCELED"],
  ["closed", { action: "cancel" }, "TASK_STATE_INPUT_REQUIRED"],
]) {
  test(`a confirmation that is ${what} writes nothing`, async (t) => {
    const shop = await connect(t, "shop", { scopes: ["mcp:*", "confirm"], answers: [answer] });

    assert.equal((await call(shop, "cancelOrder", { id: 9 })).state, state);
    assert.deepEqual([shop.forms.length, await statusOf(shop, 9)], [1, "open"]);
  });
}

test("without the confirm scope, a write is not put to the person", async (t) => {
  const shop = await connect(t, "shop", { answers: [accept({ confirm: true })] });

  assert.equal((await call(shop, "cancelOrder", { id: 9 })).waitingFor, "confirmation");
  assert.deepEqual([shop.forms, await statusOf(shop, 9)], [[], "open"]);
});

async function startTask(t, agent, name, args) {
  const tasks = new TasksClientExtension();
  await connect(t, agent, { extensions: [tasks] });
  const { kind, task } = await tasks.callTool({ name, arguments: args });
  assert.deepEqual([kind, (await tasks.get(task.taskId)).status], ["task", "working"]);
  return [tasks, task.taskId];
}

test("a proposal that waits for the owner is a task, which ends with the decision", async (t) => {
  const [tasks, taskId] = await startTask(t, "ada", "propose_booking", booking(3750));

  ownerAccepts(taskId);
  const { status, result } = await tasks.waitFor(taskId, OFTEN);
  assert.deepEqual([status, result.structuredContent.result.outcome], ["completed", "accepted"]);
});

test("a write that waits for the owner is a task, and canceling it takes it out of the inbox", async (t) => {
  const [tasks, taskId] = await startTask(t, "shop", "cancelOrder", { id: 9 });
  const isInInbox = () => postern("inbox", "list").some(({ sessionId }) => sessionId === taskId);
  assert.ok(isInInbox());

  await tasks.cancel(taskId);
  assert.equal((await tasks.waitFor(taskId, OFTEN)).status, "cancelled");
  assert.ok(!isInInbox());
});
