// What the console shows of rules, standing approvals and declared contacts.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  audit,
  button,
  factsIn,
  heading,
  launch,
  loseNextAnswer,
  openPage,
  press,
  sees,
  sendNow,
  signIn,
  type,
  visit,
} from "./browser.js";
import { eventually, OWNER, serve, startStack } from "./stack.js";

const customers = { 1: "C-100", 2: "C-200", 3: "C-100" };
const api = await serve((request, response) => {
  const [, , id, part] = request.url.split("/");
  if (part === "invoice") return response.setHeader("Content-Type", "application/pdf").end("%PDF-1.7");
  const order = { id: Number(id), customer_id: customers[id], unit_cost: 4 };
  response.setHeader("Content-Type", "application/json").end(JSON.stringify(order));
});

const operation = (operationId, summary) => ({
  operationId,
  summary,
  parameters: [{ name: "id", in: "path", required: true, schema: { type: "integer" } }],
  responses: { 200: { description: "Done." } },
});
const OPENAPI = {
  openapi: "3.1.0",
  info: { title: "Orders", version: "1" },
  paths: {
    "/orders/{id}": { get: operation("getOrder", "Get an order") },
    "/orders/{id}/invoice": { get: operation("downloadInvoice", "Download an invoice") },
    "/orders/{id}/refund": { post: operation("refundOrder", "Refund an order") },
  },
};
const AGENT = `
name = "Wholesale"
enabled = true
owners = ["${OWNER}"]
tiers.trusted = { mode = "auto", tools = ["*"] }
apis = [{ openapi = "orders.json", base_url = "${api.url}" }]
contacts.acme = { tier = "trusted", attributes = { customer_id = "C-100", regions = ["north"] } }

[[rules]]
tools = ["getOrder"]
require = "result.customer_id == contact.customer_id"
hide = ["unit_cost"]

[[rules]]
tools = ["refundOrder"]
lookup = { order = { tool = "getOrder", arguments = { id = "args.id" } } }
require = "order.customer_id == contact.customer_id"
approve = "args.id == 1"
approve_per_day = 5

[[flows]]
id = "review"
description = "Review a recent purchase"
inputs = { id = "integer" }
steps = [{ id = "order", tools = ["getOrder"], arguments = { id = "{{input.id}}" }, when = "input.id >= 50" }]
`;

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop(), api.stop()]));
await stack.addAgent("wholesale", AGENT, { "orders.json": JSON.stringify(OPENAPI) });
const acme = await stack.contact("wholesale", "acme");

test("the owner sees a contact's attributes and keys, and tries the rules as that contact", async (t) => {
  const { contact } = await stack.admin("agents/wholesale/keys", { name: "acme", expiresAt: "2040-05-08T12:00:00Z" });
  const page = await signIn(await openPage(t, browser), stack);
  await visit(page, `contacts/${contact}`);
  assert.deepEqual(await factsIn(page.locator(".card", { has: heading(page, "Attributes") })), {
    customer_id: "C-100",
    regions: '["north"]',
  });
  assert.deepEqual(await page.getByLabel("Tier").locator("option").allTextContents(), ["Trusted", "Blocked"]);
  assert.equal(await page.getByRole("button", { name: /Save attributes|Erase/ }).count(), 0);
  await sees(page, "expires 8 May 2040");
  await audit(page, "contact-declared");
  await page.clock.setFixedTime("2040-05-09T00:00:00Z");
  await visit(page, `contacts/${contact}`);
  await sees(page, "1 key with no access now");
  assert.equal(await page.getByRole("button", { name: /^Revoke/ }).count(), 1, "only the key with no expiry is left");

  await visit(page, "flows");
  await sees(page, "Only if input.id >= 50");

  await visit(page, "try");
  await page.getByLabel("Agent").selectOption("wholesale");
  await page.getByLabel("Try as").selectOption({ label: "acme (trusted, declared)" });
  assert.equal(await page.getByLabel("Who is").isVisible(), false);
  await type(page.getByRole("textbox", { name: "Words" }), "Get order 1");
  await press(button(page, "Try it"));
  await sees(page, "Rule 1: require is true.");
  await sees(page, "Rule 1 filtered the answer.");
  assert.equal(await page.getByText("Rules", { exact: true }).count(), 1);
  assert.equal(await page.getByText("Unit cost").count(), 0);

  await type(page.getByRole("textbox", { name: "Words" }), "Get order 2");
  await press(button(page, "Try it"));
  await sees(page, "Rule 1: require is false.");
});

test("a session says which rule refused a call or let a write run, and names a file", async (t) => {
  const call = (skill, id) => acme.send({ skill, arguments: { id } });
  const page = await signIn(await openPage(t, browser, { refusals: /ERR_FAILED/ }), stack);
  await visit(page, `sessions/${(await call("getOrder", 2)).id}`);
  await sees(page.locator(".card", { has: heading(page, "Notes") }), "Rule 1: require is false.");
  await audit(page, "session-refused");

  const approved = await call("refundOrder", 1);
  await eventually(async () => (await acme.task(approved.id)).status.state === "TASK_STATE_COMPLETED");
  await visit(page, `sessions/${approved.id}`);
  await sees(page, /^Rule 2 of config revision \d+ let it run with no person\.$/);
  await sees(page, "Under a standing approval.");
  assert.equal(await heading(page, "Write confirmed").count(), 0);

  // The order changes hands while its refund waits for a person.
  await visit(page, `sessions/${(await call("refundOrder", 3)).id}`);
  customers[3] = "C-200";
  await press(button(page, "Confirm"));
  await sendNow(page);
  await sees(page, "The write was refused. Rule 2: require is false.");
  await heading(page, "Write held back").waitFor();
  await heading(page, "Notes").waitFor();

  // The refusal is found out even if the response that held it is lost.
  await press(button(page, "Close"));
  customers[3] = "C-100";
  await visit(page, `sessions/${(await call("refundOrder", 3)).id}`);
  customers[3] = "C-200";
  await loseNextAnswer(page, "**/v1/inbox/*");
  await press(button(page, "Confirm"));
  await sendNow(page);
  await sees(page, "The write was refused. Rule 2: require is false.");

  await visit(page, `sessions/${(await call("downloadInvoice", 1)).id}`);
  await sees(page, "(application/pdf, 8 bytes)");
});
