// The bar's form and the flow editor, and the Flows and Try pages.

import assert from "node:assert/strict";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { audit, button, DESKTOP, heading, launch, openPage, sees, signIn, visit } from "./browser.js";
import { eventually, OWNER, startStack } from "./stack.js";

const EXAMPLES = new URL("../../examples/", import.meta.url);
const PARTNER = "partner@example.com";
const OPENAPI = {
  openapi: "3.1.0",
  info: { title: "Studio", version: "1" },
  paths: {
    "/hires": {
      post: {
        operationId: "hire",
        requestBody: {
          content: {
            "application/json": {
              schema: {
                type: "object",
                properties: {
                  room: { type: "integer" },
                  hours: { type: "number" },
                  lit: { type: "boolean" },
                  extras: { type: "object" },
                },
              },
            },
          },
        },
        responses: { 200: { description: "The hire." } },
      },
    },
  },
};
const studio = (url) => `
name = "Studio"
description = "Hires out rooms."
enabled = true
owners = ["${OWNER}", "${PARTNER}"]
editable = ["represent", "flows"]

[represent]
archetype = "talent"
[represent.kinds.booking]
currency = "USD"
required = ["fee", "date"]
price = { floor = 700, ask = 1000 }

[tiers.trusted]
mode = "auto"
tools = ["book", "hire"]

[[apis]]
openapi = "studio.json"
base_url = "${url}/sample"

[[flows]]
id = "book"
description = "Book a room"
inputs = { size = "integer" }
result = false
reply = "Booked for {{ who }}."

[[flows.steps]]
id = "who"
ask = "caller"
prompt = "Who is it for?"

[[flows.steps]]
id = "room"
tools = ["hire"]
arguments = { room = 9007199254740993, hours = 2.0, extras = { names = ["{{who}}"], chairs = 3 } }
when = "who != 'who' && input.size > 1"

[[flows]]
id = "quick"
description = "Hire the small room"
wraps = ["hire"]
steps = [{ id = "room", tools = ["hire"], arguments = { room = 1 } }]
`;

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));
await stack.addAgent("studio", studio(stack.url), { "studio.json": JSON.stringify(OPENAPI) });

async function open(t, route, options, user) {
  const page = await signIn(await openPage(t, browser, options), stack, user);
  await visit(page, route);
  return page;
}

const box = (scope, name) => scope.getByLabel(name, { exact: true });
const card = (page, title) => page.locator("section.card").filter({ has: heading(page, title) });
const step = (page, id) => page.locator(".node").filter({ has: page.getByRole("heading", { name: id }) });
const push = (scope, name) => button(scope, name).press("Enter");
const choose = (scope, name, label) => box(scope, name).selectOption({ label });
const revisionOf = async (agent) => (await stack.admin(`agents/${agent}/flows`)).revision;

async function save(page) {
  const answered = page.waitForResponse((response) => /\/(bar|flows)$/.test(response.url()) && response.ok());
  await push(page, "Save");
  await answered;
  await sees(page, "No changes.");
}

test("an owner changes the bar, sees what that would have done, and saves a revision", async (t) => {
  for (const [name, fee, city] of [
    ["Tejo Live", 4000, "Porto"],
    ["Casa Verde", 5200, "Lisbon"],
  ]) {
    await (await stack.contact("ada", name)).propose({
      kind: "booking",
      terms: { fee, city, date: `2040-05-0${fee % 7}` },
    });
  }
  const page = await open(t, "bar/ada", { refusals: /ERR_FAILED/ });
  const [booking, recent] = [card(page, "Booking"), card(page, "Recent proposals")];
  const before = await stack.admin("agents/ada/bar");
  await box(booking, "Floor").fill("6k");
  await box(booking, "Most per contact").fill("a few");
  await sees(booking, "Give a whole number");
  await box(booking, "Most per contact").fill("3");
  await sees(booking.locator(".field", { has: box(page, "Floor") }), "Is above the ask.");
  assert.equal(await box(booking, "Floor").getAttribute("aria-invalid"), "true");

  await box(booking, "Floor").fill("4,500");
  await box(booking, "Closed dates").fill("2027-03-14\n1 June 2041");
  await box(booking, "Allowed city").fill("Lisbon\nPorto\nFaro\n");
  await choose(card(page, "Deal"), "You are", "Buying: less is better");
  await sees(card(page, "Deal"), "Is below the ask.");
  await choose(card(page, "Deal"), "You are", "Selling: more is better");
  await sees(page, "1 of 2 proposals would differ.");
  assert.match(await recent.getByRole("listitem").first().textContent(), /Tejo Live.*BeforeAccepted.*AfterCountered/);
  await audit(page, "bar");

  await page.route("**/bar", (route) => route.abort(), { times: 1 });
  await push(page, "Save");
  await sees(page, "Postern cannot be reached");
  await page.reload();
  assert.equal(await box(booking, "Floor").inputValue(), "4,500");
  await save(page);
  const [note, savebar] = await Promise.all(["#toast p", ".savebar"].map((it) => page.locator(it).boundingBox()));
  assert.ok(note.y + note.height <= savebar.y, "the notice does not cover the Save button");
  assert.equal(await box(booking, "Floor").inputValue(), "4500");
  const { revision, bar } = await stack.admin("agents/ada/bar");
  const wanted = before.bar.kinds.booking;
  wanted.price.floor = 4500;
  wanted.allow.city = ["Lisbon", "Porto", "Faro"];
  Object.assign(wanted.dates, { except: ["2027-03-14", "2041-06-01"], per_contact: 3 });
  assert.deepEqual({ revision, bar }, { revision: before.revision + 1, bar: before.bar });
});

test("two owners who edit at once lose nothing", async (t) => {
  const options = { refusals: /409/, viewport: DESKTOP };
  const [one, two] = await Promise.all([OWNER, PARTNER].map((user) => open(t, "bar/studio", options, user)));
  const booking = async () => (await stack.admin("agents/studio/bar")).bar.kinds.booking;
  await box(one, "Floor").fill("750");
  await box(two, "Ask").fill("1200");
  await save(one);
  await save(two);
  assert.deepEqual((await booking()).price, { floor: 750, ceiling: null, ask: 1200, margin: null });

  await box(one, "Floor").fill("800");
  await box(one, "Margin").fill("25");
  await box(two, "Floor").fill("900");
  await box(two, "Most per date").fill("2");
  await save(one);
  await push(two, "Save");
  const conflict = card(two, "Someone else changed this too");
  await sees(conflict, /Booking: Floor/);
  assert.deepEqual(await conflict.locator("dd").allTextContents(), ["800", "900"]);
  assert.equal((await booking()).price.floor, 800);
  await two.reload();
  await conflict.waitFor();
  await audit(two, "bar-conflict");
  await push(two, "Keep mine");
  await conflict.waitFor({ state: "detached" });
  await save(two);
  assert.deepEqual((await booking()).price, { floor: 900, ceiling: null, ask: 1200, margin: 25 });
  assert.equal((await booking()).dates.per_day, 2);

  await Promise.all([one, two].map((page) => visit(page, "flows/studio/book")));
  for (const [page, words] of [
    [one, "For whom?"],
    [two, "Whose name?"],
  ]) {
    await push(page, "Edit who");
    await box(page, "Question").fill(words);
  }
  await push(two, "Ask me");
  await box(two, "Question").fill("Is it free?");
  for (const _ of ["past room", "past who"]) await push(two, "Move up");
  await save(one);
  await push(two, "Save");
  await sees(conflict, "Step who: prompt");
  await push(two, "Use theirs");
  await conflict.waitFor({ state: "detached" });
  await save(two);
  const [flow] = (await stack.admin("agents/studio/flows")).flows;
  assert.deepEqual(
    flow.steps.map(({ prompt }) => prompt),
    ["Is it free?", "For whom?", null],
  );
});

test("an edit keeps what the editor does not show, carries a new name along, and types its arguments", async (t) => {
  const page = await open(t, "flows/studio/book");
  const revision = await revisionOf("studio");
  for (const name of ["Inputs", "who", "Reply", "room"]) await push(page, `Edit ${name}`);
  await push(page, "Save");
  await sees(page, "Nothing has changed");
  assert.equal(await revisionOf("studio"), revision);

  await choose(page, "Argument: lit", "What I type here");
  await box(page, "Value of lit").fill("bright");
  await sees(step(page, "room"), "Give yes or no.");
  await box(page, "Value of lit").fill("Yes");
  await push(page, "Move up");
  await sees(step(page, "room"), "has no value there");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await push(page, "Edit who");
  await box(page, "Step name").fill("room");
  await sees(page, "That name is taken.");
  await box(page, "Step name").fill("");
  await box(page, "Step name").pressSequentially("inmate");
  await push(page, "Edit Inputs");
  await box(page, "Input 1").fill("seats");
  await save(page);

  await sees(page, "Saved as revision");
  await eventually(async () => (await page.locator("pre").textContent()).includes("seats"));
  const toml = await page.locator("pre").textContent();
  for (const kept of [
    "result = false",
    "Booked for {{inmate}}.",
    "room = 9007199254740993",
    "hours = 2.0",
    "lit = true",
    'names = ["{{inmate}}"]',
    "chairs = 3",
    "inmate != 'who' && input.seats > 1",
  ]) {
    assert.ok(toml.includes(kept), `${kept} is not in:\n${toml}`);
  }

  await push(page, "Copy to a new flow");
  await heading(page, "Draw a flow").waitFor();
  assert.equal(await box(page, "Flow name").inputValue(), "book2");
  await sees(page, "No tier may run this flow.");
  await push(page, "Edit inmate");
  await push(page, "Remove step");
  await push(page.getByRole("dialog"), "Remove");
  await sees(step(page, "Reply"), "has no value there");
  await push(page, "Discard");
  await push(page.getByRole("dialog"), "Discard");
  await sees(page, "No changes.");

  await visit(page, "flows/studio/quick");
  await sees(page, "only the description can be changed here");
  assert.equal(await button(page, "Edit room").count(), 0);
  await audit(page, "flow-saved");
  await box(page, "Description").fill("Hire room 1");
  await save(page);
  await visit(page, "flows/studio/book");
  await push(page, "Delete this flow");
  await push(page.getByRole("dialog"), "Delete");
  await heading(page, "Flows").waitFor();
  const left = (await stack.admin("agents/studio/flows")).flows.map((flow) => [flow.description, flow.wraps]);
  assert.deepEqual(left, [["Hire room 1", ["hire"]]]);
});

test("a flow that is drawn and tried runs for a caller, and pull then apply shows no change", async (t) => {
  const page = await open(t, "flows");
  await choose(page, "A new flow for", "Clay & Co orders");
  await page.getByRole("link", { name: "Draw a flow" }).press("Enter");
  await box(page, "Flow name").fill("dropOrder");
  await box(page, "Description").fill("Drop an order, if the caller is sure");
  await push(page, "Edit Inputs");
  await push(page, "Add an input");
  await box(page, "Input 1").fill("number");
  await choose(page, "Type", "A whole number");
  await push(page, "Call a tool");
  await box(page, "Step name").fill("order");
  await choose(page, "Tool", "getOrder");
  await choose(page, "Argument: id", "input’s number");
  await box(page, "number").fill("9");
  await push(page, "Try it");
  await heading(page, "The caller would be told").waitFor();

  await push(page, "Ask the caller");
  await box(page, "Step name").fill("sure");
  await sees(step(page, "sure").locator(".field", { has: box(page, "Question") }), "Is missing.");
  await box(page, "Question").fill("Drop the ");
  await choose(page, "A value for: Question", "order’s item");
  await push(page, "Insert in: Question");
  await page.keyboard.insertText("?");
  await box(page, "Choices").fill("Yes\nNo");
  await push(page, "Edit Reply");
  await box(page, "What the caller is told").fill("It is {{drop.status}}.");
  await push(page, "Call a tool");
  await box(page, "Step name").fill("drop");
  await choose(page, "Tool", "cancelOrder (writes)");
  await choose(page, "Argument: id", "order’s id");
  await box(page, "Let words choose among tools").check();
  await choose(page, "Or this tool", "listOrders");
  await box(page, "Let words choose among tools").uncheck();
  assert.equal(await box(page, "Argument: id").inputValue(), "order.id");
  await choose(page, "Take this step", "If values match");
  assert.deepEqual([await box(page, "Value").inputValue(), await box(page, "Must be").inputValue()], ["sure", "Yes"]);
  assert.equal(await card(page, "Steps").locator(".edge").count(), 5);

  await page.reload();
  await push(page, "Edit drop");
  await push(page, "Try it");
  await push(card(page, "Try it"), "Yes");
  await sees(page, "Write not made: cancelOrder");
  await sees(page, "This flow needs drop.status");
  await page.getByText("Say what it would return").click();
  await box(page, "What drop would return").fill("status: gone");
  await push(page, "Try with this");
  await sees(page, "It is gone.");
  await audit(page, "flow-editor");
  const caller = await stack.contact("shop", "Mara");
  const status = async () => JSON.stringify((await caller.send("Show order 9")).artifacts);
  assert.match(await status(), /open/);
  await push(page, "Save");
  await heading(page, "Edit dropOrder").waitFor();

  const { id } = await caller.send({ skill: "dropOrder", arguments: { number: 9 } });
  await eventually(async () => /Drop the \w/.test(JSON.stringify((await caller.task(id)).status)));
  await caller.send("Yes", id);
  await page.goto(await stack.taskLink(id, true));
  await push(page, "Confirm");
  await sees(page, "It is cancelled.");
  assert.match(await status(), /cancelled/);

  const folder = await mkdtemp(join(tmpdir(), "postern-pull-"));
  t.after(() => rm(folder, { recursive: true }));
  for (const name of ["shop.toml", "shop"]) {
    await cp(new URL(`agents/${name}`, EXAMPLES), join(folder, "agents", name), { recursive: true });
  }
  const local = ["--var", `LOCAL_URL=${stack.url}`];
  await stack.postern("pull", folder, ...local);
  assert.match(await readFile(join(folder, "agents/shop.toml"), "utf8"), /id = "dropOrder"/);
  const applied = await stack.postern("apply", folder, "--json", ...local);
  assert.equal(JSON.parse(applied).find(({ agent }) => agent === "shop").change, "none", applied);
});

test("Flows tells runs apart, and a step names the value that it mentions, or shows it in a run", async (t) => {
  const caller = await stack.contact("shop", "Rui");
  const start = (id) => caller.send({ skill: "stopShipment", arguments: { id } });
  const [, { id }] = [await start(7), await start(8)];
  const { item } = await eventually(async () => (await stack.admin(`sessions/${id}`)).run.steps[0].result);
  const page = await open(t, "flows");
  await sees(card(page, "stopShipment"), "Why do you no longer want the order’s item?");
  const runs = page.getByRole("link", { name: /Rui/ });
  assert.deepEqual(
    (await runs.allInnerTexts()).map((text) => text.match(/\bid:? (\d)/i)?.[1]),
    ["8", "7"],
  );
  assert.doesNotMatch(await page.getByRole("main").textContent(), /\{\{/);
  await audit(page, "flows-list");
  await runs.first().press("Enter");
  await sees(page.locator(".graph"), `Why do you no longer want the ${item}?`);
  await visit(page, "flows?agent=studio");
  assert.deepEqual(await page.getByRole("heading", { level: 2 }).allTextContents(), ["quick"]);
});

test("Try says that an unknown contact waits, drops the old result on an error, and keeps what was typed", async (t) => {
  const page = await open(t, "try?agent=ada", { refusals: /400/ });
  await choose(page, "Who is", "Unknown");
  await box(page, "Fee").fill("4000");
  await push(page, "Try it");
  await sees(page, "The contact is unknown, so it waits until you approve them.");
  assert.equal(await page.getByText("no stranger").count(), 0);
  await box(page, "Fee").fill("-5");
  await push(page, "Try it");
  await sees(page.getByRole("alert"), "negative");
  assert.equal(await heading(page, "The reply").count(), 0);
  await page.reload();
  assert.deepEqual([await box(page, "Fee").inputValue(), await box(page, "Who is").inputValue()], ["-5", "unknown"]);
});

test("without `editable`, no page or response holds a floor, and a flow can be drawn and copied", async (t) => {
  const terms = { company: "Acme", title: "CTO", compensation: 170_000, workplace: "remote" };
  const { sessionId } = await (await stack.contact("noor", "Hunter")).propose({ kind: "role", terms });
  const [contact] = (await stack.admin("agents/noor/contacts")).items;
  const page = await open(t, "agents", { refusals: /403/ });
  const floor = /\b165[,.]?000\b|\b165k/;
  const bodies = [];
  await page.route("**/api/**", async (route) => {
    const response = await route.fetch();
    bodies.push(await response.text());
    await route.fulfill({ response });
  });
  const filtered = ["inbox", "sessions", "calendar", "usage", "try"].map((name) => `${name}?agent=noor`);
  const own = [`sessions/${sessionId}`, `contacts/${contact.id}`, "agents/noor", "revisions/noor", "bar/noor"];
  for (const route of [...filtered, ...own]) {
    await visit(page, route);
    assert.doesNotMatch(await page.getByRole("main").textContent(), /Not found|did not load/, route);
    assert.doesNotMatch(await page.content(), floor, route);
  }
  await heading(page, "This bar is set in a file").waitFor();
  assert.equal(await page.evaluate(async () => (await fetch("/api/owner/v1/agents/noor/bar")).status), 403);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await visit(page, "flows/noor");
  await sees(page, "none can be saved or tried here");
  await box(page, "Flow name").fill("intro");
  await box(page, "Description").fill("Ask for an introduction");
  await push(page, "Ask a peer");
  await box(page, "Question").fill("Is this wise?");
  await push(page, "Copy as TOML");
  await sees(page, "Copied.");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /\[\[flows\]\].*peer = "auditor"/s);
  assert.equal(await page.getByRole("button", { name: /^(Save|Try it)$/ }).count(), 0);
  await page.unrouteAll({ behavior: "wait" });
  assert.match(bodies.join(), /170000/);
  assert.doesNotMatch(bodies.join(), floor);
});
