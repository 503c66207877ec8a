// An owner comes back to an inbox with many items, or with very long ones.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { audit, button, launch, openPage, press, sees, sendNow, signIn } from "./browser.js";
import { startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

const POLL_MS = 10_000;
const callers = new Map();

/** The inbox, with a clock that the test can move on to the next poll. `lists` gathers the shop's list requests. */
async function inbox(t) {
  const page = await openPage(t, browser);
  const lists = [];
  page.on("request", (request) => {
    const { pathname, searchParams } = new URL(request.url());
    if (pathname.endsWith("/agents/shop/inbox")) lists.push(Object.fromEntries(searchParams));
  });
  await page.clock.install();
  await signIn(page, stack);
  return { page, lists };
}

test("a long item is cut, and can be answered only once it has been loaded whole", async (t) => {
  const promoter = await stack.contact("ada", "Tejo Live");
  const terms = {
    fee: 5000,
    date: "2040-05-08",
    city: "Lisbon",
    rider: `${"Fresh towels. ".repeat(800)}No fee is paid.`,
  };
  const { sessionId } = await promoter.propose({ kind: "booking", terms });
  const { page } = await inbox(t);
  const item = page.getByRole("article", { name: "Tejo Live" });
  await sees(item, "Fresh towels");
  assert.doesNotMatch(await item.textContent(), /No fee is paid/);
  assert.deepEqual(await item.getByRole("button").allTextContents(), ["Read all"]);
  await audit(page, "inbox-cut");

  await press(button(item, "Read all"));
  await sees(item, "No fee is paid");
  const { taskId } = await stack.knock("shop", "Newcomer", "Hello");
  await page.clock.fastForward(POLL_MS);
  await sees(page, "2 items for you");
  assert.match(await item.textContent(), /No fee is paid/, "a poll leaves it whole");

  await press(button(item, "Decline"));
  await sendNow(page);
  assert.equal((await promoter.proposal(sessionId)).outcome, "declined");
  await stack.admin(`inbox/${(await stack.admin(`sessions/${taskId}`)).item.id}`, { action: "dismiss" });
});

test("a full inbox loads one page of summaries, and the next when asked", async (t) => {
  for (const name of ["Ana", "Bo", "Caio", "Dora", "Eli", "Fay"]) {
    const caller = await stack.contact("shop", name, "known");
    callers.set(name, caller);
    for (let sent = 0; sent < 5; sent++) await caller.send("Where is order 7?");
  }
  const { page, lists } = await inbox(t);
  await sees(page, "At least 25 items for you");
  assert.equal(await page.getByRole("article").count(), 25);
  assert.deepEqual(lists[0], { view: "summary", limit: "25", order: "oldest" });
  assert.ok(!lists.some((query) => "after" in query), "only the first page is read");

  await press(button(page, "Show more"));
  await sees(page, /^30 items for you/);
  await page.getByRole("article").nth(25).and(page.locator(":focus")).waitFor();
  assert.equal(await button(page, "Show more").count(), 0);

  await press(button(page.getByRole("article").nth(25), "Dismiss"));
  await sees(page, /^29 items for you/);
});

test("a reply that is being typed survives a follow-up, a poll that leaves its item off the page, and a reload", async (t) => {
  const { page } = await inbox(t);
  const [oldest] = (await stack.admin("agents/shop/inbox?order=oldest")).items;
  const item = page.getByRole("article").first();
  await press(button(item, "Reply"));
  await page.keyboard.insertText("It left, but");

  await callers.get(oldest.contactName).send({ skill: "getOrder", arguments: { id: 9 } }, oldest.sessionId);
  await page.clock.fastForward(POLL_MS);
  await sees(item, "This item has changed since you began");
  await sees(item, "They also sent getOrder");
  assert.doesNotMatch(await item.textContent(), /[{}]/);
  await page.keyboard.type(" a day late");
  await page.reload();
  assert.equal(await item.getByLabel("Your reply").inputValue(), "It left, but a day late");

  await stack.admin(`inbox/${oldest.id}`, { action: "defer" });
  await page.clock.fastForward(POLL_MS);
  await sees(item, "Put off. It comes back");
  assert.equal(await item.getByLabel("Your reply").inputValue(), "It left, but a day late");
});
