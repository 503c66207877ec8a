// The console's other pages, each used by keyboard on a phone.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { audit, button, DESKTOP, heading, launch, openPage, press, sees, signIn, type, visit } from "./browser.js";
import { eventually, OWNER, serve, startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

async function open(t, route, options) {
  const page = await signIn(await openPage(t, browser, options), stack);
  await visit(page, route);
  return page;
}

test("the side bar reaches every page by keyboard", async (t) => {
  const page = await open(t, "inbox", { viewport: DESKTOP });
  const names = ["Calendar", "Sessions", "Agents", "Proposals", "Usage", "Approvals", "Try", "Flows"];
  for (const name of [...names, "Auction", "Delegations", "Debate"]) {
    await press(page.getByRole("navigation").getByRole("link", { name }));
    await heading(page, name).waitFor();
    assert.equal(await page.locator(":focus").textContent(), name);
  }
});

test("a second visit takes every script and style from the browser's cache", async (t) => {
  const page = await open(t, "inbox");
  await page.goto("about:blank");
  await page.goto(`${stack.url}/dashboard/a2a`);
  await heading(page, "Inbox").waitFor();
  const files = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .filter(({ name }) => /\.(js|css)$/.test(name))
      .map(({ name, transferSize }) => ({ name, transferSize })),
  );
  assert.ok(files.some(({ name }) => name.endsWith("/pages/inbox.js")));
  const fetched = files.filter(({ transferSize }) => transferSize > 0);
  assert.deepEqual(fetched, []);
});

test("the owner blocks and releases dates, and makes and ends a feed", async (t) => {
  const promoter = await stack.contact("ada", "Tejo Live");
  await promoter.propose({ kind: "booking", terms: { fee: 5000, date: "2040-05-08", city: "Lisbon" } });
  const page = await open(t, "calendar");
  await page.getByLabel("First day").fill("2040-05-14");
  await press(page.getByRole("button", { name: /14 May 2040/ }), "ArrowRight");
  await page.keyboard.press("Enter");
  await type(page.getByLabel("Note"), "Recording");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: /15 May 2040, blocked/ }).waitFor();

  await page.getByLabel("First day").fill("2040-05-14");
  await press(button(page, "Release these days"));
  await sees(page, "Released");
  const { items } = await stack.admin("agents/ada/dates");
  assert.deepEqual(
    items.map(({ date }) => date),
    ["2040-05-08", "2040-05-15"],
  );

  await press(button(page, "New address"));
  await press(button(page.getByRole("dialog"), "Make it"));
  const feed = await page.getByLabel("Feed address").inputValue();
  assert.match(await (await fetch(feed)).text(), /20400508/);
  await press(button(page, "End the feed"));
  await press(button(page.getByRole("dialog"), "End it"));
  await sees(page, "The feed has ended");
  assert.equal((await fetch(feed)).ok, false);
});

test("a slow load for an agent that was chosen before does not replace the page", async (t) => {
  const page = await open(t, "try?agent=ada");
  const held = [];
  await page.route("**/v1/agents/shop", (route) => held.push(route), { times: 1 });
  await page.getByLabel("Agent").selectOption("shop");
  await eventually(() => held.length > 0);
  for (const agent of ["ada", "shop"]) await page.getByLabel("Agent").selectOption(agent);
  await page.getByRole("textbox", { name: "Words" }).fill("Where is order 7?");
  await press(button(page, "Try it"));
  await heading(page, "The reply").waitFor();
  await Promise.all([page.waitForEvent("requestfinished"), held[0].continue()]);
  // One more round trip, by which time the page has taken in the slow answer.
  await page.evaluate(() => fetch("/api/owner/v1/me").then((response) => response.text()));
  assert.equal(await heading(page, "The reply").count(), 1);
});

test("a session shows what the backend said", async (t) => {
  const backend = await serve(async (request, response) => {
    const parts = [{ text: "Which size?" }];
    const status = { state: "TASK_STATE_INPUT_REQUIRED", message: { messageId: "m1", role: "ROLE_AGENT", parts } };
    const supportedInterfaces = [{ url: backend.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
    const answer =
      request.method === "GET"
        ? { name: "Tailor", supportedInterfaces, capabilities: {}, skills: [] }
        : { jsonrpc: "2.0", id: (await json(request)).id, result: { task: { id: "t1", contextId: "c1", status } } };
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(answer));
  });
  t.after(backend.stop);
  await stack.addAgent(
    "tailor",
    `name = "Tailor"\nenabled = true\nowners = ["${OWNER}"]\nanswers.backend = "${backend.url}"`,
  );
  const task = await (await stack.contact("tailor", "Rui")).send("A linen shirt, please");

  const page = await open(t, `sessions/${task.id}`);
  await page.locator(".timeline .said", { hasText: "Which size?" }).waitFor();
});

test("the owner makes a key, changes its contact's tier and revokes it", async (t) => {
  const page = await open(t, "agents");
  await audit(page, "agents");
  await press(page.getByRole("link", { name: /Clay & Co/ }));
  await sees(page, "cancelOrder");
  await press(button(page, "New key"));
  await page.keyboard.insertText("Ines");
  await page.keyboard.press("Enter");
  const ines = stack.holding("shop", await page.getByLabel("Key for Ines").inputValue());

  await press(page.getByRole("link", { name: /^Ines/ }));
  await heading(page, "Ines").waitFor();
  await press(page.getByLabel("Tier"), "ArrowDown");
  await press(button(page, "Save tier"));
  await sees(page, "Ines is now trusted");
  assert.equal((await ines.send("Where is order 7?")).status.state, "TASK_STATE_COMPLETED");

  await press(page.getByRole("button", { name: /^Revoke key/ }));
  await press(button(page.getByRole("dialog"), "Revoke"));
  await sees(page, "The key is revoked");
  await assert.rejects(ines.send("Where is order 7?"), /401/);
});

test("a session is listed, and opens as a verified timeline", async (t) => {
  const caller = await stack.contact("shop", "Mara");
  const { id } = await caller.send({ skill: "getOrder", arguments: {} });
  await caller.send("7", id);
  const page = await open(t, "sessions");
  await press(page.getByRole("link", { name: /Mara/ }));
  await sees(page, /^Verified$/);
  assert.equal(await heading(page, "Turn").count(), 2);
});

test("trying shows the trace and the evidence, and leaves nothing behind", async (t) => {
  const page = await open(t, "try");
  await type(page.getByLabel("Fee"), "3700");
  await page.getByLabel("Date").fill("2040-09-01");
  await type(page.getByLabel("City"), "Porto");
  await press(button(page, "Try it"));
  await sees(page, "Decided here");
  await sees(page, "Advice: accept");
  await audit(page, "try-proposal");

  await page.getByLabel("Agent").selectOption("shop");
  // The emoji is one code point, and two of JavaScript's units.
  await type(page.getByRole("textbox", { name: "Words" }), "🙏 Please cancel order 9");
  await press(button(page, "Try it"));
  assert.equal(await page.locator("mark").textContent(), "9");
  await audit(page, "try-words");
  await visit(page, "inbox");
  await sees(page, "All clear");
});
