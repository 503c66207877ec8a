// An owner signs in on a phone, and clears the inbox with the keyboard alone.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { audit, button, heading, launch, openPage, press, sees, sendNow, signIn, type, visit } from "./browser.js";
import { eventually, OWNER, startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

const inbox = async (t, options) => signIn(await openPage(t, browser, options), stack);
const itemFrom = (page, name) => page.getByRole("article", { name });
const booking = (date, more) => ({ kind: "booking", terms: { fee: 3700, date, city: "Lisbon" }, ...more });

async function answer(item, name) {
  await press(button(item, name));
  await sendNow(item.page());
  await item.waitFor({ state: "detached" });
}

test("a person signs in, lands on the page that they wanted, and signs out", async (t) => {
  // The issuer's refusal is plain text and names no icon, so the browser looks for `/favicon.ico` and gets a 404.
  const page = await openPage(t, browser, { refusals: /401|404/ });
  await page.goto(`${stack.url}/dashboard/a2a#/calendar`);
  await page.getByRole("link", { name: "Sign in" }).waitFor();
  await audit(page, "signed-out");

  await signIn(page, stack);
  await heading(page, "Calendar").waitFor();
  assert.equal(await page.evaluate(() => document.cookie), "");
  await press(page.getByRole("link", { name: "Inbox" }));
  await sees(page, "All clear");
  await audit(page, "inbox-empty");

  await press(button(page, "More"));
  await sees(page, OWNER);
  await audit(page, "more");
  await Promise.all([page.waitForEvent("load"), press(button(page, "Sign out"))]);
  await heading(page, "You are signed out").waitFor();

  // The issuer has forgotten this browser too, so it asks who is there.
  await press(page.getByRole("link", { name: "Sign in" }));
  await sees(page, "First open the link");
  assert.match(page.url(), /local-issuer\/authorize/);
});

test("the owner decides an escalation, confirms a write and approves a stranger", async (t) => {
  const promoter = await stack.contact("ada", "Tejo Live");
  const offer = await promoter.propose(booking("2040-05-08", { message: "Could Ada open our spring season?" }));
  const customer = await stack.contact("shop", "Mara's assistant");
  const write = await customer.send("Please cancel order 8");
  const stranger = await stack.knock("shop", "Bo Lindqvist", "Where is order 7?");
  const page = await inbox(t);
  await sees(page, "3 items for you");
  await audit(page, "inbox");

  await sees(itemFrom(page, "Tejo Live"), "Advice: accept");
  await answer(itemFrom(page, "Tejo Live"), "Accept");
  assert.equal((await promoter.proposal(offer.sessionId)).outcome, "accepted");

  assert.equal(await itemFrom(page, "Mara").locator("mark").textContent(), "8");
  await answer(itemFrom(page, "Mara"), "Confirm");
  assert.equal((await customer.task(write.id)).status.state, "TASK_STATE_COMPLETED");
  assert.match(JSON.stringify((await customer.send("Show order 8")).artifacts), /cancelled/);

  // A known contact's request comes back as a draft.
  await press(button(itemFrom(page, "Bo"), "Approve"));
  await sendNow(page);
  await sees(itemFrom(page, "Bo"), "Blue mug");
  await audit(page, "inbox-draft");
  await answer(itemFrom(page, "Bo"), "Approve draft");
  assert.equal((await stranger.task(stranger.taskId)).status.state, "TASK_STATE_COMPLETED");
  await sees(page, "All clear");
});

test("a counter that is refused says why, and can be put right", async (t) => {
  const promoter = await stack.contact("ada", "Porto Arts");
  const { sessionId } = await promoter.propose({
    kind: "booking",
    terms: { ...booking("2040-06-01").terms, livestream: true },
  });
  const page = await inbox(t, { refusals: /400/ });
  const item = itemFrom(page, "Porto Arts");
  await press(button(item, "Counter"));
  assert.equal(await page.locator(":focus").getAttribute("name"), "terms.fee");
  await item.getByLabel("Livestream").selectOption("No");
  await type(item.getByLabel("Fee"), "a bit more");
  await page.keyboard.press("Enter");
  await item.getByRole("alert").waitFor();
  await audit(page, "inbox-counter");

  await type(item.getByLabel("Fee"), "4400");
  await press(button(item, "Send counter"));
  await sees(page.getByRole("dialog"), "4400 (was 3700)");
  await audit(page, "inbox-counter-preview");
  await press(button(page.getByRole("dialog"), "Send"));
  await sendNow(page);
  const { fee, livestream } = (await promoter.proposal(sessionId)).counter;
  assert.deepEqual([fee, livestream], [4400, false]);
});

test("an item can be put off, found again and answered in the owner's words", async (t) => {
  const caller = await stack.contact("shop", "Ines", "known");
  const task = await caller.send("Where is order 7?");
  const page = await inbox(t);
  const item = itemFrom(page, "Ines");
  await answer(item, "Tomorrow");
  await press(page.getByRole("switch"), "Space");
  await press(button(item, "Reply"));
  await page.keyboard.insertText("It left on Monday.");
  await answer(item, "Send reply");
  assert.match(JSON.stringify(await caller.task(task.id)), /It left on Monday/);
});

test("a write whose key has been revoked carries a warning, and runs only after a second question", async (t) => {
  const { key, id: keyId } = await stack.admin("agents/shop/keys", { name: "Leaked", tier: "trusted" });
  const { id } = await stack.holding("shop", key).send("Please cancel order 9");
  await stack.revoke(keyId);
  const page = await inbox(t);
  const [item, dialog] = [itemFrom(page, "Leaked"), page.getByRole("dialog")];
  await sees(item, /Warning: .*revoked/);
  await audit(page, "inbox-warning");

  await press(button(item, "Confirm"));
  await sees(dialog, /revoked/);
  await press(button(dialog, "Cancel"));
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  assert.ok((await stack.admin(`sessions/${id}`)).item, "the write still waits");

  await press(button(item, "Confirm"));
  await press(button(dialog, "Confirm anyway"));
  await sendNow(page);
  assert.equal((await stack.admin(`sessions/${id}`)).told.state, "TASK_STATE_COMPLETED");
});

test("blocking asks first", async (t) => {
  await stack.knock("shop", "Second", "Hello");
  const page = await inbox(t);
  await press(button(itemFrom(page, "Second"), "Block"));
  await press(button(page.getByRole("dialog"), "Block"));
  await sendNow(page);
  await eventually(async () => {
    const { items } = await stack.admin("agents/shop/contacts");
    return items.find(({ name }) => name === "Second").tier === "blocked";
  });
});

test("a notice's link shows the session with its item, and then the verified answer", async (t) => {
  const promoter = await stack.contact("ada", "Madrid Hall");
  const { sessionId } = await promoter.propose(booking("2040-07-01"));
  const page = await inbox(t);
  await visit(page, `sessions/${sessionId}`);
  await audit(page, "session-waiting");
  await answer(itemFrom(page, "Madrid Hall"), "Decline");
  await heading(page, "Owner answered").waitFor();
  await sees(page, /^Verified$/);
});

test("a page that cannot load says so, and loads when tried again", async (t) => {
  const page = await inbox(t, { refusals: /ERR_FAILED/ });
  await page.route("**/api/**", (route) => route.abort());
  await visit(page, "sessions");
  await sees(page, "Postern cannot be reached");
  await audit(page, "unreachable");
  await page.unrouteAll();
  await press(button(page, "Try again"));
  await heading(page, "Sessions").waitFor();
});

test("a flow's question for the owner has a button for each choice", async (t) => {
  await stack.addAgent(
    "refunds",
    `name = "Refunds"
    description = "Asks before it pays."
    enabled = true
    owners = ["${OWNER}"]
    [[flows]]
    id = "refund"
    description = "Ask for a refund"
    steps = [{ id = "verdict", ask = "owner", prompt = "How much goes back?", choices = ["All", "Half"] }]`,
  );
  const caller = await stack.contact("refunds", "Rui");
  const { id } = await caller.send({ skill: "refund", arguments: {} });
  await eventually(async () => (await stack.admin(`sessions/${id}`)).item);
  const page = await inbox(t);
  await sees(itemFrom(page, "Rui"), "How much goes back?");
  await audit(page, "inbox-choices");
  await answer(itemFrom(page, "Rui"), "Half");
  await eventually(async () => (await caller.task(id)).status.state === "TASK_STATE_COMPLETED");
});

test("a lapsed sign-in is renewed, and the request is sent again", async (t) => {
  const page = await inbox(t, { refusals: /401/ });
  await page.route("**/agents/shop", (route) => route.fulfill({ status: 401, json: {} }), { times: 1 });
  await page.route("**/refresh", (route) => route.fulfill({ status: 204 }));
  await visit(page, "agents/shop");
  await heading(page, "Skills").waitFor();
});
