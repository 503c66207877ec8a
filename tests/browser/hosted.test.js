// A customer, with no sign-in, acts on one task from its link.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import {
  audit,
  button,
  factsIn,
  heading,
  launch,
  openPage,
  press,
  sees,
  signIn,
  tabTo,
  type,
  visit,
} from "./browser.js";
import { eventually, serve, startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));
const caller = await stack.contact("shop", "Mara's assistant");
const LACKS_AN_ID = { skill: "getOrder", arguments: {} };

async function follow(t, link, options) {
  const page = await openPage(t, browser, options);
  await page.goto(link);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

/** Shows the page for a real task, with its answer changed by `edit`. */
async function followEdited(t, edit) {
  const page = await openPage(t, browser);
  const link = await stack.taskLink((await caller.send(LACKS_AN_ID)).id);
  const headers = { Authorization: `Bearer ${new URL(link).hash.slice(1)}` };
  const real = await (await fetch(`${stack.url}/api/a2a/v1/page`, { headers })).json();
  await page.route("**/v1/page", (route) => route.fulfill({ json: edit(real) }));
  await page.goto(link);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

test("a customer finishes a three-step flow, and the owner sees each step", async (t) => {
  const task = await caller.send({ skill: "stopShipment", arguments: { id: 8 } });
  const owner = await signIn(await openPage(t, browser), stack);
  await visit(owner, "flows");
  await audit(owner, "flows");
  await press(owner.getByRole("link", { name: /Mara/ }));
  await press(button(owner, "Make a link that confirms"));
  const link = await owner.getByRole("textbox", { name: "Link" }).inputValue();
  await audit(owner, "session-run");

  const page = await follow(t, link);
  await heading(page, "Over to you").waitFor();
  await audit(page, "task-choice");
  await press(page.getByRole("button", { name: "Ordered by mistake" }));
  await button(page, "Confirm").waitFor();
  await audit(page, "task-confirm");
  await press(button(page, "Confirm"));
  await heading(page, "All done").waitFor();
  await audit(page, "task-done");

  assert.equal((await caller.task(task.id)).status.state, "TASK_STATE_COMPLETED");
  assert.match(JSON.stringify((await caller.send("Show order 8")).artifacts), /cancelled/);
  await owner.getByText("Done", { exact: true }).nth(2).waitFor();
});

test("a form asks for what is missing, and a plain link waits for someone else to confirm", async (t) => {
  const task = await caller.send("Please cancel my order");
  const page = await follow(t, await stack.taskLink(task.id));
  await type(page.locator("input"), "9");
  await audit(page, "task-form");
  await page.keyboard.press("Enter");
  await sees(page, "this link cannot");
  assert.equal(await page.getByRole("button").count(), 0);
  await audit(page, "task-waiting");

  const { item } = await stack.admin(`sessions/${task.id}`);
  await stack.admin(`inbox/${item.id}`, { action: "confirm" });
  await heading(page, "All done").waitFor();
});

test("a counter shows the whole deal with its changes, and a removed term is not listed as accepted", async (t) => {
  const promoter = await stack.contact("ada", "Porto Arts");
  const terms = { fee: 3700, date: "2040-06-01", city: "Lisbon", venue: "Coliseu" };
  const { sessionId } = await promoter.propose({ kind: "booking", terms });
  const { item } = await stack.admin(`sessions/${sessionId}`);
  await stack.admin(`inbox/${item.id}`, { action: "counter", terms: { fee: "4400", venue: "" } });

  const page = await follow(t, await stack.taskLink(sessionId));
  const unchanged = { city: "Lisbon", currency: "USD", date: "2040-06-01" };
  assert.deepEqual(await factsIn(page), { ...unchanged, fee: "4400 (was 3700)", venue: "Removed (was Coliseu)" });
  await audit(page, "task-counter");

  await press(button(page, "Accept the counter"));
  await heading(page, "All done").waitFor();
  assert.deepEqual(await factsIn(page), { ...unchanged, fee: "4400" });
});

test("a reload during a slow write ends with the write's outcome", async (t) => {
  const writes = [];
  const api = await serve((_request, response) => writes.push(response));
  t.after(api.stop);
  await stack.addAgent(
    "slow",
    `name = "Slow"
    enabled = true
    tiers.trusted = { mode = "auto", tools = ["*"] }
    [[apis]]
    openapi = ${JSON.stringify(fileURLToPath(new URL("a2ui/openapi.yaml", import.meta.url)))}
    base_url = "${api.url}"`,
  );
  const customer = await stack.contact("slow", "Rui");
  const task = await customer.send({ skill: "cancelOrder", arguments: { id: 9 } });
  const page = await follow(t, await stack.taskLink(task.id, true));
  await press(button(page, "Confirm"));
  await eventually(() => writes.length > 0);

  await page.reload();
  await heading(page, "Working on it").waitFor();
  writes[0].setHeader("Content-Type", "application/json").end(JSON.stringify({ refund: "Sent to your card" }));
  await heading(page, "All done").waitFor();
  await sees(page, "Sent to your card");
  assert.equal(writes.length, 1);
});

test("a table can be searched", async (t) => {
  const page = await follow(t, await stack.taskLink((await caller.send({ skill: "listOrders", arguments: {} })).id));
  await audit(page, "task-table");
  await type(page.getByLabel("Search"), "TEAPOT");
  assert.equal(await page.locator("tbody tr:visible").count(), 1);
  await type(page.getByLabel("Search"), "bicycle");
  await sees(page, "No row matches");
});

test("an answer to a question that has passed changes nothing", async (t) => {
  const task = await caller.send(LACKS_AN_ID);
  const page = await follow(t, await stack.taskLink(task.id), { refusals: /409/ });
  await type(page.locator("input"), "9");
  // Polls are held, so that the page is still behind when it sends.
  let hasSent = false;
  await page.route("**/v1/page", (route) => {
    hasSent ||= route.request().method() === "POST";
    if (hasSent) route.continue();
  });
  await caller.send("7", task.id);
  await page.keyboard.press("Enter");
  await sees(page, "that changed nothing");
  await sees(page, "Blue mug");
});

test("what is being typed survives an update", async (t) => {
  let looks = 0;
  const page = await followEdited(t, (real) => ({ ...real, surfaceId: `s${++looks}`, text: `Look ${looks}` }));
  await (await tabTo(page.locator("input"))).insertText("12");
  await sees(page, `Look ${looks + 1}`);
  assert.equal(await page.locator("input:focus").inputValue(), "12");
});

test("a chart and its page can be read in any team's colour", async (t) => {
  const points = [12, 30, -4].map((value, at) => ({ label: `Week ${at + 1}`, value }));
  for (const color of ["#ffff00", "#777777", "#000000"]) {
    const page = await followEdited(t, (real) => {
      const controls = [{ type: "chart", title: "Orders", points }, ...real.controls];
      return { ...real, agent: { ...real.agent, color }, controls };
    });
    await sees(page.getByRole("figure"), "Week 3");
    await audit(page, `task-${color.slice(1)}`);
  }
});

test("a wrong link says what to do", async (t) => {
  const page = await follow(t, `${stack.url}/dashboard/a2a/task#wrong`, { refusals: /401/ });
  await sees(page, "Ask whoever sent it");
  await audit(page, "task-expired");
});

test("the page finds its API under a stage prefix", async (t) => {
  const { hash } = new URL(await stack.taskLink((await caller.send("Where is order 7?")).id));
  const gateway = await serve(async (request, response) => {
    if (!request.url.startsWith("/live/")) return response.writeHead(404).end();
    const headers = { Authorization: request.headers.authorization ?? "" };
    const answer = await fetch(stack.url + request.url.slice("/live".length), { headers });
    response.writeHead(answer.status, { "Content-Type": answer.headers.get("Content-Type") });
    response.end((await answer.text()).replaceAll('="/dashboard/', '="/live/dashboard/'));
  });
  const page = await follow(t, `${gateway.url}/live/dashboard/a2a/task${hash}`).finally(() => t.after(gateway.stop));
  await sees(page, "Blue mug");
});
