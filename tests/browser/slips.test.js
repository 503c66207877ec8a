// An owner on a touch screen taps twice, mistypes, works from a stale page and loses the connection.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { audit, button, factsIn, launch, openPage, sees, signIn, visit } from "./browser.js";
import { serve, startStack } from "./stack.js";

/** Long enough for the next tap to count as a gesture of its own. */
const GLANCE_MS = 750;
const DOUBLE_TAP_MS = 420;

const model = await serve((_request, response) => {
  const choices = [{ message: { role: "assistant", content: "For: it is cheaper." }, finish_reason: "stop" }];
  response.setHeader("Content-Type", "application/json").end(JSON.stringify({ choices }));
});
const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop(), model.stop()]));

async function open(t, route, refusals, on = stack) {
  const page = await signIn(await openPage(t, browser, { hasTouch: true, refusals }), on);
  page.setDefaultTimeout(10_000);
  await visit(page, route);
  return page;
}

async function tap(control) {
  await control.waitFor();
  await pause(GLANCE_MS);
  await control.tap();
}

/** Taps `first`, and then `second` once it has taken that place. The taps are stamped, so a slow machine cannot part them. */
async function doubleTap(first, second) {
  await first.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await pause(GLANCE_MS);
  const input = await first.page().context().newCDPSession(first.page());
  const start = Date.now();
  async function touch(control, at) {
    const { x, y, width, height } = await control.boundingBox();
    const [touchPoints, timestamp] = [[{ x: x + width / 2, y: y + height / 2 }], at / 1000];
    await input.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints, timestamp });
    await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp });
  }
  await touch(first, start);
  await Promise.all([first.waitFor({ state: "detached" }), pause(DOUBLE_TAP_MS)]);
  await touch(second, start + DOUBLE_TAP_MS);
  await pause(GLANCE_MS);
}

const itemFrom = (page, name) => page.getByRole("article", { name });
const dialog = (page) => page.getByRole("dialog");
const release = (page, day) => page.getByRole("button", { name: new RegExp(`^Release.*${day}`) });
const booking = (fee, date, more) => ({ kind: "booking", terms: { fee, date, city: "Lisbon", ...more } });

async function holdsIn(month) {
  const { items } = await stack.admin("agents/ada/dates");
  return items.filter(({ date }) => date.startsWith(month)).map(({ date, status }) => `${date} ${status}`);
}

test("a double tap confirms one write, and the next deliberate tap confirms the other", async (t) => {
  await (await stack.contact("shop", "Mara")).send("Please cancel order 8");
  const rui = await stack.contact("shop", "Rui");
  const { id } = await rui.send("Please cancel order 9");
  const page = await open(t, "inbox");
  const [first, second] = ["Mara", "Rui"].map((name) => button(itemFrom(page, name), "Confirm"));
  await doubleTap(first, second);
  assert.ok((await stack.admin(`sessions/${id}`)).item, "the second write still waits");
  await second.tap();
  await sees(page, "All clear");
});

test("a double tap releases one day", async (t) => {
  await stack.admin("agents/ada/dates/block", { dates: ["2040-01-10", "2040-01-11"] });
  const page = await open(t, "calendar");
  await doubleTap(release(page, "10 Jan"), release(page, "11 Jan"));
  assert.deepEqual(await holdsIn("2040-01"), ["2040-01-11 blocked"]);
});

test("a counter is shown before it goes, is read by the server, and keeps its required terms", async (t) => {
  const promoter = await stack.contact("ada", "Porto Arts");
  const { sessionId } = await promoter.propose(booking(3700, "2040-06-01", { venue: "Coliseu" }));
  const page = await open(t, "inbox", /400/);
  const item = itemFrom(page, "Porto Arts");
  async function counter(fee, city) {
    await item.getByLabel("Fee").fill(fee);
    await item.getByLabel("City").fill(city);
    await tap(button(item, "Send counter"));
  }
  await tap(button(item, "Counter"));
  for (const [fee, city, refused] of [
    ["", "Lisbon", "Fee"],
    ["6000", " ", "City"],
    ["6.000", "Lisbon", "Fee"],
  ]) {
    await counter(fee, city);
    await item.getByLabel(refused).and(page.locator("[aria-invalid]")).waitFor();
    assert.equal(await dialog(page).count(), 0);
  }
  await sees(item, "is unclear");

  await item.getByLabel("Venue").fill("");
  await counter("6k", "Lisbon");
  await dialog(page).waitFor();
  assert.deepEqual(await factsIn(dialog(page)), {
    City: "Lisbon",
    Currency: "USD",
    Date: "2040-06-01",
    Fee: "6000 (was 3700)",
    Venue: "Removed (was Coliseu)",
  });
  assert.equal((await promoter.proposal(sessionId)).outcome, "escalated");
  await tap(button(dialog(page), "Send"));
  await sees(page, "Counter sent");
  assert.equal((await promoter.proposal(sessionId)).counter.fee, 6000);
});

test("blocking a booked day warns, and releasing a block that has gone keeps the booking", async (t) => {
  const page = await open(t, "calendar");
  await (await stack.contact("ada", "Tejo Live")).propose(booking(5000, "2040-05-08"));
  await page.getByLabel("First day").fill("2040-05-08");
  await tap(button(page, "Block"));
  await sees(dialog(page), /Already booked.*8 May 2040/);
  await tap(button(dialog(page), "Block anyway"));
  await sees(page.getByRole("alert"), /booked/);
  await release(page, "block on.*8 May").waitFor();
  await audit(page, "calendar-warning");

  // The other device's release lands while this one's is on its way.
  await page.route("**/dates/release", async (route) => {
    await stack.admin("agents/ada/dates/release", { dates: ["2040-05-08"], only: "blocks" });
    await route.continue();
  });
  await tap(release(page, "block on.*8 May"));
  await sees(page, "already released");
  assert.deepEqual(await holdsIn("2040-05"), ["2040-05-08 accepted"]);
});

test("a key with no permission is refused", async (t) => {
  const page = await open(t, "agents/shop");
  await page.getByLabel("Contact's name").fill("Ines");
  for (const box of await page.getByRole("checkbox").all()) await box.uncheck();
  await tap(button(page, "Make a key"));
  await sees(page, "Tick at least one");
  assert.ok(!(await stack.admin("agents/shop/contacts")).items.some(({ name }) => name === "Ines"));
});

test("an auction that is retried after its stream broke runs once, with the top price as typed", async (t) => {
  const page = await open(t, "auction");
  // The first answer breaks off after its first event.
  await page.evaluate(() => {
    const real = window.fetch;
    window.fetch = async (...request) => {
      window.fetch = real;
      const events = [`${(await (await real(...request)).text()).split("\n")[0]}\n\n`];
      const pull = (stream) =>
        events.length > 0
          ? stream.enqueue(new TextEncoder().encode(events.pop()))
          : new Promise((_resolve, reject) => setTimeout(reject, 200, new TypeError("network error")));
      return new Response(new ReadableStream({ pull }));
    };
  });
  await page.getByLabel("Title").fill("Access review");
  await page.getByLabel("Requirements").fill("Find every grant by wildcard.");
  await page.getByLabel("Top price").fill("6000");
  await tap(button(page, "Ask for bids"));
  await page.locator(".failure").waitFor();
  const opened = page.url();
  assert.match(opened, /auction\/.+/);

  const retried = page.waitForRequest("**/api/a2a/auction");
  await tap(button(page, "Ask for bids"));
  const request = await retried;
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  assert.equal(page.url(), opened);
  assert.equal(await page.locator(".failure").count(), 0);
  assert.equal(request.postDataJSON().maxPrice, "6000");
});

test("a debate turn that is retried after its answer was lost is taken once", async (t) => {
  const withModel = await startStack({ POSTERN_MODEL: "openai:scripted", POSTERN_MODEL_URL: model.url });
  const page = await open(t, "debate", /ERR_FAILED/, withModel).finally(() => t.after(withModel.stop));
  await page.getByLabel("Topic").fill("Move billing in March");
  await tap(button(page, "Open the debate"));
  await page.route("**/a2a/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const hear = page.getByRole("button", { name: /^Hear the/ });
  await tap(hear);
  await sees(page, "cannot be reached");
  await tap(hear);
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  await sees(page, "1 of 3 turns taken");
  await tap(hear);
  await sees(page, "2 of 3 turns taken");
});

test("an auction's unclear top price is refused", async (t) => {
  const page = await open(t, "auction", /400/);
  await page.getByLabel("Title").fill("Access review");
  await page.getByLabel("Requirements").fill("Find every grant by wildcard.");
  await page.getByLabel("Top price").fill("6.000");
  await tap(button(page, "Ask for bids"));
  await page.getByRole("alert").waitFor();
  assert.match(page.url(), /#\/auction$/);
});

test("the hosted page sends a number as it was typed", async (t) => {
  const task = await (await stack.contact("shop", "Bo")).send("Please cancel my order");
  const page = await openPage(t, browser, { hasTouch: true });
  await page.goto(await stack.taskLink(task.id));
  await page.locator("input").pressSequentially("1,200");
  const sent = page.waitForRequest((request) => request.method() === "POST");
  await tap(button(page, "Send"));
  assert.deepEqual(Object.values((await sent).postDataJSON().action.context), ["1,200"]);
});
