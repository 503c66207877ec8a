// An owner on a touch screen taps twice, mistypes, works from a stale page and loses the connection.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { button, factsIn, launch, openPage, sees, sendNow, signIn, visit } from "./browser.js";
import { startStack } from "./stack.js";

/** Long enough for the next tap to count as a gesture of its own. */
const GLANCE_MS = 750;
const DOUBLE_TAP_MS = 420;

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

async function open(t, route, refusals) {
  const page = await signIn(await openPage(t, browser, { hasTouch: true, refusals }), stack);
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
  await sendNow(page);
  assert.ok((await stack.admin(`sessions/${id}`)).item, "the second write still waits");
  await tap(second);
  await sendNow(page);
  await sees(page, "All clear");
});

test("a double tap releases one day", async (t) => {
  await stack.admin("agents/ada/dates/block", { dates: ["2040-01-09", "2040-01-11"] });
  const page = await open(t, "calendar");
  await doubleTap(release(page, "9 Jan"), release(page, "11 Jan"));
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
  await sendNow(page);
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
  await button(page, "New key").tap();
  await page.getByRole("textbox", { name: "Contact's name" }).fill("Ines");
  for (const box of await page.getByRole("checkbox").all()) await box.uncheck();
  await tap(button(page, "Make a key"));
  await sees(page, "Tick at least one");
  assert.ok(!(await stack.admin("agents/shop/contacts")).items.some(({ name }) => name === "Ines"));
});
