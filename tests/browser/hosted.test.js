// A customer, with no sign-in, acts on one task from its link.

import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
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
const OPENAPI = JSON.stringify(fileURLToPath(new URL("a2ui/openapi.yaml", import.meta.url)));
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

async function downloaded(control) {
  const [file] = await Promise.all([control.page().waitForEvent("download"), press(control)]);
  return (await buffer(await file.createReadStream())).toString();
}

/** What the API behind the agent `depot` answers next. */
const next = { status: 200, body: {} };
const depotApi = await serve((_request, response) => {
  response.writeHead(next.status, { "Content-Type": "application/json" }).end(JSON.stringify(next.body));
});
after(depotApi.stop);
await stack.addAgent(
  "depot",
  `name = "Depot"
  enabled = true
  tiers.trusted = { mode = "auto", tools = ["*"] }
  [[apis]]
  openapi = ${OPENAPI}
  base_url = "${depotApi.url}"
  [[flows]]
  id = "askForRefund"
  description = "Ask for a refund"
  steps = [
    { id = "approval", ask = "owner", prompt = "Refund it?", choices = ["yes", "no"] },
    { id = "sendRefund", tools = ["cancelOrder"], arguments = { id = 9 }, when = { approval = "yes" } },
  ]`,
);
const depot = await stack.contact("depot", "Inês");

async function followResult(t, body) {
  Object.assign(next, { status: 200, body });
  return follow(t, await stack.taskLink((await depot.send({ skill: "listGuests", arguments: {} })).id));
}

const column = (page, at) => page.locator(`tbody td:nth-child(${at})`).allTextContents();

async function answerAsOwner(task, answer) {
  const item = await eventually(async () => (await stack.admin(`sessions/${task.id}`)).item);
  await stack.admin(`inbox/${item.id}`, answer);
}

test("a customer finishes a three-step flow, and the owner sees each step", async (t) => {
  const task = await caller.send({ skill: "stopShipment", arguments: { id: 8 } });
  const owner = await signIn(await openPage(t, browser), stack);
  await visit(owner, "flows");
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
  await heading(page, "Here is the outcome").waitFor();
  await audit(page, "task-done");

  assert.equal((await caller.task(task.id)).status.state, "TASK_STATE_COMPLETED");
  assert.match(JSON.stringify((await caller.send("Show order 8")).artifacts), /cancelled/);
  await owner.getByText("Done", { exact: true }).nth(2).waitFor();
});

test("a form asks for what is missing, and a plain link waits for someone else to confirm", async (t) => {
  const task = await caller.send("Please cancel my order");
  const page = await follow(t, await stack.taskLink(task.id));
  await type(page.locator("input"), "9");
  await page.keyboard.press("Enter");
  await sees(page, "this link cannot");
  assert.deepEqual(await page.getByRole("button").allTextContents(), ["No, stop here"]);
  await audit(page, "task-waiting");

  await answerAsOwner(task, { action: "confirm" });
  await heading(page, "All done").waitFor();
});

test("a counter shows the whole deal with its changes, and its receipt can be saved", async (t) => {
  const promoter = await stack.contact("ada", "Porto Arts");
  const terms = { fee: 3700, date: "2040-06-01", city: "Lisbon", venue: "Coliseu" };
  const { sessionId } = await promoter.propose({ kind: "booking", terms });
  const { item } = await stack.admin(`sessions/${sessionId}`);
  await stack.admin(`inbox/${item.id}`, { action: "counter", terms: { fee: "4400", venue: "" } });

  const page = await follow(t, await stack.taskLink(sessionId));
  const unchanged = { City: "Lisbon", Currency: "USD", Date: "2040-06-01" };
  assert.deepEqual(await factsIn(page), { ...unchanged, Fee: "4400 (was 3700)", Venue: "Removed (was Coliseu)" });
  assert.deepEqual(await page.getByRole("button").allTextContents(), ["Accept the counter", "Withdraw"]);
  await audit(page, "task-counter");

  await press(button(page, "Accept the counter"));
  await heading(page, "You have a deal").waitFor();
  assert.deepEqual(await factsIn(page), { ...unchanged, Fee: "4400" });
  const { receipt } = await promoter.proposal(sessionId);
  assert.equal(await downloaded(page.getByRole("link", { name: "Save the receipt" })), receipt);
  await press(page.getByText("Show it"));
  await sees(page, receipt);
  await audit(page, "task-receipt");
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
    openapi = ${OPENAPI}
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

test("a nested table sorts by keyboard, is searched, and downloads as safe CSV", async (t) => {
  const items = [
    { id: 1, name: "=SUM(A1)", unitPrice: 10, shipTo: { city: "Évora" } },
    { id: 2, name: 'Mug, "blue"', unitPrice: -2.5, shipTo: { city: "-2+3" } },
    { id: 3, name: "Teapot", unitPrice: null, shipTo: { city: " @home" } },
    { id: 4, name: "Bowl", unitPrice: 9.75, shipTo: { city: "Porto" } },
    { id: 5, name: "Jug", unitPrice: -10, shipTo: { city: "Faro" } },
  ];
  const page = await followResult(t, { data: { items } });
  await heading(page, "Data items").waitFor();
  for (const [direction, ids] of [
    ["ascending", "52413"],
    ["descending", "14253"],
    [null, "12345"],
  ]) {
    await press(button(page, "Unit price"));
    assert.equal(await page.getByRole("columnheader", { name: "Unit price" }).getAttribute("aria-sort"), direction);
    assert.equal((await column(page, 1)).join(""), ids);
  }
  await press(button(page, "Name"), "Space");
  await audit(page, "task-table");
  await press(button(page, "ID"));
  assert.deepEqual((await downloaded(button(page, "Download CSV"))).split("\r\n").slice(0, 4), [
    '\ufeff"ID","Name","Ship to city","Unit price"',
    `"1","'=SUM(A1)","Évora","10"`,
    `"2","Mug, ""blue""","'-2+3","-2.5"`,
    `"3","Teapot","' @home",""`,
  ]);

  await type(page.getByLabel("Search"), "EVORA");
  assert.deepEqual(await column(page, 1), ["1"]);
  await type(page.getByLabel("Search"), "bicycle");
  await sees(page, "No row matches");
});

test("a table of a few short columns fits a phone", async (t) => {
  const page = await follow(t, await stack.taskLink((await caller.send({ skill: "listOrders", arguments: {} })).id));
  assert.equal(await page.locator(".scroller").evaluate((box) => box.scrollWidth - box.clientWidth), 0);
});

test("a large table is drawn a part at a time, and all of it is sorted, searched and downloaded", async (t) => {
  const rows = Array.from({ length: 5001 }, (_row, id) => ({ id, name: `Guest ${id}`, city: "Porto" }));
  const page = await followResult(t, rows);
  await sees(page, "1 more row did not fit");
  await press(button(page, "Next"));
  await sees(page, "5,000 rows. Showing 51 to 100.");
  await press(button(page, "ID"));
  await press(button(page, "ID"));
  const ids = await column(page, 1);
  assert.deepEqual([ids.length, ids[0]], [50, "4999"]);
  assert.equal((await downloaded(button(page, "Download CSV"))).trim().split("\r\n").length, 5001);
  await type(page.getByLabel("Search"), "guest 1234");
  assert.deepEqual(await column(page, 1), ["1234"]);
  assert.deepEqual(JSON.parse(await downloaded(button(page, "Download the whole result"))), rows);
});

test("every column, list and field is shown, or is said to be left out", async (t) => {
  const many = (length, pair) => Object.fromEntries(Array.from({ length }, (_none, at) => pair(at + 100)));
  const wide = (row) => many(101, (at) => [`c${at}`, `r${row}c${at}`]);
  const lists = many(5, (at) => [`list${at}`, [{ id: at }]]);
  const page = await followResult(t, { ...many(60, (at) => [`f${at}`, at]), ...lists, wide: [wide(1), wide(2)] });
  assert.equal(await page.getByRole("table").count(), 6);
  const shown = await factsIn(page);
  assert.equal(shown.F159, "159");
  assert.match(shown["Not shown"], /^1 more column/);
  await page.getByLabel("Search").last().fill("r2c199");
  await sees(page, "1 of 2 rows.");
});

test("a chart outlasts a null, and its figures stay on one line beside a long label", async (t) => {
  const month = "The month in which the second kiln was rebuilt and the shop moved across the river";
  const page = await followResult(t, [
    { month, sales: 1200.5 },
    { month: "June", sales: null },
    { month: "July", sales: 300 },
  ]);
  const height = async (figure) => (await page.getByRole("figure").getByText(figure).boundingBox()).height;
  assert.equal(await height("1,200.5"), await height("300"));
});

test("an owner's no is not headed as a success, in words or in a flow", async (t) => {
  const write = await caller.send("Please cancel order 7");
  await answerAsOwner(write, { action: "respond", text: "No, it has been packed." });
  const page = await follow(t, await stack.taskLink(write.id));
  await sees(page, "No, it has been packed.");
  await heading(page, "Here is the answer").waitFor();

  const other = await caller.send("Please cancel order 7");
  await answerAsOwner(other, { action: "respond", text: "Done." });
  await page.goto(await stack.taskLink(other.id));
  await sees(page, /^Done\.$/);
  await heading(page, "Here is the answer").waitFor();

  const flow = await depot.send({ skill: "askForRefund", arguments: {} });
  await answerAsOwner(flow, { action: "respond", text: "no" });
  await page.goto(await stack.taskLink(flow.id));
  await heading(page, "Here is the outcome").waitFor();
  await sees(page, "Not carried out: Send refund.");
});

test("a confirmation says what it does, and a person can say no to it or to a question", async (t) => {
  const [write, question] = [await caller.send("Please cancel order 7"), await caller.send(LACKS_AN_ID)];
  const page = await follow(t, await stack.taskLink(write.id, true));
  await page.getByRole("heading", { level: 2, name: /^Cancel an? / }).waitFor();
  await sees(page.locator("blockquote"), "Please cancel order 7");
  assert.doesNotMatch(await page.getByRole("main").textContent(), /cancelOrder/);
  assert.equal(await page.locator("dt").count(), 1, "the order's number is given once");
  await press(button(page, "No, stop here"));
  await heading(page, "This request was stopped").waitFor();
  assert.doesNotMatch(await page.getByRole("main").textContent(), /canceled/);

  await page.goto(await stack.taskLink(question.id));
  await heading(page, "Over to you").waitFor();
  await press(button(page, "No, stop here"));
  await heading(page, "This request was stopped").waitFor();
  for (const { id } of [write, question]) assert.equal((await caller.task(id)).status.state, "TASK_STATE_CANCELED");
});

test("an API's refusal is worded for a customer", async (t) => {
  Object.assign(next, { status: 409, body: { message: "It has already shipped" } });
  const task = await depot.send({ skill: "cancelOrder", arguments: { id: 9 } });
  const page = await follow(t, await stack.taskLink(task.id, true));
  await press(button(page, "Confirm"));
  await heading(page, "That did not work").waitFor();
  assert.doesNotMatch(await page.getByRole("main").textContent(), /API|409|cancelOrder/);
});

test("a number outlasts a reload, is kept apart from the token, and is sent as it was typed", async (t) => {
  const link = await stack.taskLink((await caller.send("Please cancel my order")).id);
  const page = await follow(t, link);
  await page.locator("input").pressSequentially("1,200");
  await page.reload();
  const stored = await page.evaluate(() => JSON.stringify({ ...sessionStorage }));
  assert.ok(!stored.includes(new URL(link).hash.slice(1)));
  const sent = page.waitForRequest((request) => request.method() === "POST");
  await press(button(page, "Send"));
  assert.deepEqual(Object.values((await sent).postDataJSON().action.context), ["1,200"]);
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
