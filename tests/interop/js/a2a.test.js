// The official JavaScript SDK as a caller, and jose as the reader of a receipt.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Role, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { base64url, errors, jwtVerify } from "jose";
import { booking, connect, dataOf, fetchWithKey, jwks, represent, verifiedCard, verifyCard } from "./caller.js";
import { agentUrl, freeDate, newKey, ownerAccepts, postern, url } from "./stack.js";

async function verifyReceipt(receipt) {
  return (await jwtVerify(receipt, jwks, { algorithms: ["ES256"], issuer: url })).payload;
}

test("a public card verifies, and an altered copy does not", async (t) => {
  const card = await verifiedCard("ada");
  assert.equal(card.name, "Ada's desk");

  // The SDK prints a stack trace for each signature that it rejects.
  t.mock.method(console, "debug", () => {});
  card.supportedInterfaces[0].url = agentUrl("harbor");
  await assert.rejects(verifyCard(card), /No valid signatures/);
});

test("a private card needs a key", async () => {
  await assert.rejects(verifiedCard("noor"), /: 401$/);

  const card = await verifiedCard("noor", fetchWithKey(newKey("noor")));
  assert.equal(card.name, "Noor's desk");
});

test("a long card with accents and emoji verifies", async (t) => {
  // KMS signs at most 4,096 raw bytes, and JSON writers disagree on escaping what is not ASCII.
  const description = `Café ${"🎻".repeat(1024)}`;
  const config = await mkdtemp(join(tmpdir(), "postern-"));
  t.after(() => rm(config, { recursive: true }));
  await mkdir(join(config, "agents"));
  await writeFile(
    join(config, "agents/cafe.toml"),
    `name = "Café 🎻"
    description = "${description}"
    enabled = true
    card = "public"
    represent.archetype = "business"
    represent.kinds.intro.required = ["person"]`,
  );
  postern("apply", config);

  const card = await verifiedCard("cafe");
  assert.deepEqual([card.name, card.description], ["Café 🎻", description]);
});

test("a trusted caller's card verifies, and a read runs from words", async (t) => {
  const fetchImpl = fetchWithKey(newKey("shop", "--tier", "trusted"));
  const card = await verifiedCard("shop", fetchImpl);
  const skills = card.skills.map(({ id }) => id);
  assert.deepEqual(skills, ["listOrders", "getOrder", "cancelOrder", "stopShipment"]);
  const [extension] = card.capabilities.extensions;
  assert.deepEqual(JSON.parse(extension.params.getOrder).required, ["id"]);

  const transports = [new JsonRpcTransportFactory({ fetchImpl })];
  const shop = await new ClientFactory({ transports }).createFromAgentCard(card);
  const parts = [{ content: { $case: "text", value: "Get order 7" } }];
  const task = await shop.sendMessage({ message: { messageId: randomUUID(), role: Role.ROLE_USER, parts } });
  assert.equal(task.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.deepEqual(dataOf(task.artifacts[0]), { id: 7, item: "Blue mug", quantity: 2, status: "shipped" });

  t.mock.method(console, "debug", () => {});
  extension.params.getOrder = "{}";
  await assert.rejects(verifyCard(card), /No valid signatures/);
});

test("a low offer is countered, and the counter accepted", async () => {
  const ada = await connect("ada");
  const date = freeDate();
  const countered = await represent(ada, booking(3000, date));
  assert.equal(countered.status.state, TaskState.TASK_STATE_INPUT_REQUIRED);
  assert.equal(dataOf(countered.status.message).counter.fee, 5000);

  const accepted = await represent(ada, { accept: true }, countered.id);
  assert.equal(accepted.status.state, TaskState.TASK_STATE_COMPLETED);

  const task = await ada.getTask({ id: countered.id });
  assert.deepEqual(task, accepted);
  const claims = await verifyReceipt(dataOf(task.artifacts[0]).receipt);
  assert.equal(claims.sessionId, task.id);
  assert.deepEqual(claims.terms, { fee: 5000, currency: "USD", date, city: "Lisbon" });
});

test("a receipt with an altered fee does not verify", async () => {
  const task = await represent(await connect("ada"), booking(5000, freeDate()));
  const { receipt } = dataOf(task.artifacts[0]);
  assert.equal((await verifyReceipt(receipt)).terms.fee, 5000);

  const [header, payload, signature] = receipt.split(".");
  const altered = base64url.encode(Buffer.from(payload, "base64url").toString().replace('"fee":5000', '"fee":1000'));
  await assert.rejects(verifyReceipt(`${header}.${altered}.${signature}`), errors.JWSSignatureVerificationFailed);
});

test("the caller sees the owner accept an escalated offer", async () => {
  const ada = await connect("ada");
  const waiting = await represent(ada, booking(3750, freeDate()));
  assert.equal(waiting.status.state, TaskState.TASK_STATE_INPUT_REQUIRED);
  assert.equal(dataOf(waiting.status.message).outcome, "escalated");

  ownerAccepts(waiting.id);

  const task = await ada.getTask({ id: waiting.id });
  assert.equal(task.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.equal((await verifyReceipt(dataOf(task.artifacts[0]).receipt)).terms.fee, 3750);
});

test("an unknown task throws the SDK's own error", async () => {
  const ada = await connect("ada");
  await assert.rejects(ada.getTask({ id: randomUUID() }), TaskNotFoundError);
});
