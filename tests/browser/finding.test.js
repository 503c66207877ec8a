// An owner finds things in the inbox and the sessions, and clears many items quickly.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { audit, button, factsIn, heading, launch, openPage, sees, sendNow, signIn, visit } from "./browser.js";
import { eventually, startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

const [POLL_MS, UNDO_MS, DAY_MS] = [10_000, 6000, 86_400_000];

/** It cannot be stopped in the past, so a slow machine is allowed for. */
const stopClock = async (page) => page.clock.pauseAt((await page.evaluate(() => Date.now())) + 5000);

/** The page's clock stands still, so that nothing is polled or sent until the test moves it on. */
async function open(t, route, options, user) {
  const page = await openPage(t, browser, options);
  page.setDefaultTimeout(10_000);
  await page.clock.install();
  await signIn(page, stack, user);
  if (route) await visit(page, route);
  await stopClock(page);
  return page;
}

const hit = (scope, name) => button(scope, name).press("Enter");
const itemFrom = (page, name) => page.getByRole("article", { name });
const names = (page) => page.getByRole("article").getByRole("heading").allTextContents();
const filtersIn = (page) => Object.fromEntries(new URLSearchParams(page.url().split("?")[1]));
const sessionOf = (id) => stack.admin(`sessions/${id}`);
const faults = (page) => page.locator("#outbox").getByRole("alert");

/** axe needs timers that run. */
async function auditNow(page, name) {
  await page.clock.resume();
  await audit(page, name);
  await stopClock(page);
}

async function search(page, words, box = page.getByRole("searchbox", { name: "Search" })) {
  await box.fill(words);
  await page.clock.runFor(300);
}

async function offer(name, date, more) {
  const promoter = await stack.contact("ada", name);
  const terms = { fee: 3700, date, city: "Lisbon", ...more };
  return { ...promoter, id: (await promoter.propose({ kind: "booking", terms })).sessionId };
}

async function ask(name) {
  const caller = await stack.contact("shop", name, "known");
  return { ...caller, id: (await caller.send("Where is order 7?")).id };
}

async function answersTo(id) {
  const { entries } = await stack.admin(`sessions/${id}/ledger`);
  return entries.flatMap(({ payload }) => payload.answer?.action ?? []);
}

test("the inbox is searched and filtered, by local days, and the address keeps the filters", async (t) => {
  await offer("Tejo Live", "2040-05-08", { rider: { piano: "Steinway", crew: ["sound", "light"], isOutdoors: true } });
  await stack.knock("shop", "Tejo Live", "Where is order 8?");
  await offer("Porto Arts", "2040-05-09");
  await ask("Ines");
  // At any hour, the date in one of these is not UTC's.
  const timezoneId = new Date().getUTCHours() < 11 ? "Etc/GMT+12" : "Etc/GMT-14";
  const page = await open(t, "", { timezoneId });
  assert.deepEqual(await names(page), ["Tejo Live", "Tejo Live", "Porto Arts", "Ines"]);
  const [real, knocker] = await itemFrom(page, "Tejo Live").all();
  await sees(knocker, "Name not verified");
  assert.doesNotMatch(await real.textContent(), /not verified|[{}[\]"]/);
  const { Piano, "Is outdoors": isOutdoors } = await factsIn(real);
  assert.deepEqual([Piano, isOutdoors], ["Steinway", "Yes"]);
  assert.deepEqual(await real.getByRole("listitem").allTextContents(), ["sound", "light"]);

  await search(page, "steinway");
  await sees(page, "1 item found");
  await search(page, "nobody");
  await hit(page, "Clear the filters");
  await sees(page, "4 items for you");

  await hit(page, "Filters");
  await page.getByLabel("Kind").selectOption("Your call");
  await sees(page, "2 items found");
  const day = (later) => new Date(Date.now() + later * DAY_MS).toLocaleDateString("sv", { timeZone: timezoneId });
  await page.getByLabel("From", { exact: true }).fill(day(1));
  await sees(page, "Nothing matches");
  await page.getByLabel("From", { exact: true }).fill(day(0));
  await page.getByLabel("To", { exact: true }).fill(day(0));
  await sees(page, "2 items found");
  await search(page, "tejo", page.getByLabel("Contact"));
  await page.getByRole("button", { name: /Tejo Live.*Name not verified/ }).waitFor();
  await auditNow(page, "inbox-filters");
  await page.getByRole("button", { name: /Tejo Live.*Ada's desk/ }).press("Enter");
  await sees(page, "1 item found");
  const { contact, ...others } = filtersIn(page);
  assert.deepEqual(others, { kind: "escalation", since: day(0), until: day(0) });

  await page.reload();
  await sees(page, "1 item found");
  assert.equal(await page.getByRole("link", { name: "Tejo Live" }).getAttribute("href"), `#/contacts/${contact}`);
  await hit(page, "Remove filter: Tejo Live");
  await sees(page, "2 items found");
  await visit(page, "inbox?agent=gone&kind=odd&since=soon");
  await sees(page, "4 items for you");
});

test("shortcuts move, select and answer, but never while typing or when they are off", async (t) => {
  const page = await open(t, "");
  const keys = async (all) => page.keyboard.type(all);
  await keys("jjjka");
  await sees(page, "Approving: Tejo Live");
  await keys("z");
  await sees(page, "4 items for you");
  await keys("jjr");
  await keys("a dead end");
  assert.equal(await page.getByLabel("Your reply").inputValue(), "a dead end");

  // The item is answered elsewhere, and the rest of the sentence lands on another card.
  const [{ id }] = (await stack.admin("agents/shop/inbox?q=ines")).items;
  await stack.admin(`inbox/${id}`, { action: "dismiss" });
  await page.clock.fastForward(POLL_MS);
  await sees(page, "3 items for you");
  await keys(" and ");
  assert.equal((await names(page)).length, 3);

  await page.keyboard.press("Escape");
  await keys("x");
  await sees(page, "1 selected");
  await keys("x?");
  await auditNow(page, "inbox-shortcuts");
  await page.getByLabel("Use these shortcuts").press("Space");
  await hit(page, "Close");
  await page.reload();
  await sees(page, "3 items for you");
  await keys("je");
  assert.equal((await names(page)).length, 3);
  await hit(page, "Shortcuts");
  await page.getByLabel("Use these shortcuts").press("Space");
  await hit(page, "Close");
  await keys("/porto");
  await page.clock.runFor(300);
  await sees(page, "1 item found");
});

test("many items are declined, put off or dismissed at once, with an undo, and each failure is shown", async (t) => {
  const write = await (await stack.contact("shop", "Mara")).send("Please cancel order 8");
  const page = await open(t, "", { refusals: /409/ });
  const bulk = page.getByRole("group", { name: "Answer the selected items" });
  await page.getByLabel("Select all shown").press("Space");
  assert.deepEqual(await bulk.getByRole("button").allTextContents(), ["Dismiss", "Put off", "Decline 2"]);
  await hit(bulk, "Dismiss");
  await sees(page, "Dismissing: 4 items");
  await hit(page, "Undo");
  await page.clock.runFor(UNDO_MS);
  await sees(page, "4 selected");

  const [tejo, porto] = (await stack.admin("agents/ada/inbox?order=oldest")).items;
  await hit(bulk, "Decline 2");
  await stack.admin(`inbox/${porto.id}`, { action: "accept" });
  await page.clock.runFor(UNDO_MS);
  await sees(faults(page), /^Porto Arts: Not sent\. This item has been answered/);
  await sees(page, "Declined: Tejo Live");
  assert.deepEqual(await answersTo(tejo.sessionId), ["decline"]);
  await sees(page, "2 items for you");

  const held = [];
  await page.keyboard.press("t");
  await page.route(`**/inbox/${write.id}*`, (route) => held.push(route));
  await hit(page, "Send now");
  await sees(page, "Sending: 1 of 2 done");
  await auditNow(page, "inbox-sending");
  await (await eventually(() => held[0])).continue();
  await sees(page, "Put off for a day: 2 items");
  assert.deepEqual(await answersTo(write.id), ["defer"]);
});

test("an answer goes once when the person leaves the page, reloads or closes the tab", async (t) => {
  const callers = [await ask("Leaves"), await ask("Reloads"), await ask("Closes")];
  const page = await open(t, "");
  await hit(itemFrom(page, "Leaves"), "Dismiss");
  await visit(page, "sessions");
  await sees(page, "Dismissing: Leaves");
  assert.deepEqual(await answersTo(callers[0].id), []);
  await page.clock.runFor(UNDO_MS);
  await sees(page, "Dismissed: Leaves");

  await visit(page, "inbox");
  await hit(itemFrom(page, "Reloads"), "Tomorrow");
  await page.reload();
  await sees(page, "1 item for you");
  await eventually(async () => (await answersTo(callers[1].id)).length > 0);
  await page.clock.runFor(UNDO_MS);
  await sees(page, "Put off for a day: Reloads");

  await hit(itemFrom(page, "Closes"), "Dismiss");
  await page.close({ runBeforeUnload: true });
  await eventually(async () => (await sessionOf(callers[2].id)).item === null);
  assert.deepEqual(await Promise.all(callers.map(({ id }) => answersTo(id))), [["dismiss"], ["defer"], ["dismiss"]]);
});

test("an answer that fails after the delay is seen on any page, and what was typed is kept", async (t) => {
  const [asker, promoter] = [await ask("Rui"), await offer("Madrid Hall", "2040-08-01")];
  const page = await open(t, "", { refusals: /409/ });
  await hit(page, "Reply");
  await page.getByLabel("Your reply").fill("It left on Monday.");
  await hit(page, "Send reply");
  await stack.admin(`inbox/${(await sessionOf(asker.id)).item.id}`, { action: "dismiss" });

  async function counter() {
    await hit(page, "Send counter");
    await hit(page.getByRole("dialog"), "Send");
    await sees(page, "Countering: Madrid Hall");
  }
  await hit(page, "Counter");
  await page.getByLabel("Fee").fill("4400");
  await counter();
  await stack.admin("agents/ada/dates/block", { dates: ["2040-08-01"] });
  await visit(page, "sessions");
  await sendNow(page);
  await page.reload();
  // A page takes the focus when it is drawn.
  await heading(page, "Sessions").waitFor();
  await sees(faults(page), "Rui: Not sent");
  await sees(faults(page), "It left on Monday.");

  await faults(page).getByRole("link", { name: "Madrid Hall" }).press("Enter");
  assert.equal(await page.getByLabel("Fee").inputValue(), "4400");
  await stack.admin("agents/ada/dates/release", { dates: ["2040-08-01"] });
  // Signing out does not drop an answer that waits.
  await counter();
  await hit(page, "More");
  await hit(page, "Sign out");
  await eventually(async () => (await promoter.proposal(promoter.id)).counter?.fee === 4400);
});

test("a taken date and a last turn show before any answer, and no error names a command", async (t) => {
  const racing = await offer("Racing", "2040-06-02");
  const last = await stack.contact("ada", "Last turn");
  let reply = await last.propose({ kind: "booking", terms: { fee: 3700, date: "2040-07-01" } });
  while (reply.turnsLeft > 1)
    reply = await last.propose({ sessionId: reply.sessionId, terms: { venue: `Hall ${reply.turn}` } });
  await last.propose({ sessionId: reply.sessionId, terms: { city: "Lisbon" } });
  await offer("Early", "2040-06-01");
  await stack.admin("agents/ada/dates/block", { dates: ["2040-06-01"] });

  const page = await open(t, "", { refusals: /409/, viewport: { width: 280, height: 650 } });
  const offered = (name) => itemFrom(page, name).locator(".even button").allTextContents();
  await sees(itemFrom(page, "Early"), "This date is taken or closed");
  assert.deepEqual(await offered("Early"), ["Counter", "Decline"]);
  assert.doesNotMatch(await itemFrom(page, "Early").textContent(), /Advice: accept/);
  await sees(itemFrom(page, "Last turn"), "no turn left");
  assert.deepEqual(await offered("Last turn"), ["Accept", "Decline"]);
  const lines = await button(itemFrom(page, "Early"), "Tomorrow").evaluate((element) => {
    const range = new Range();
    range.selectNodeContents(element);
    return range.getClientRects().length;
  });
  assert.equal(lines, 1);

  await hit(itemFrom(page, "Racing"), "Accept");
  await stack.admin("agents/ada/dates/block", { dates: ["2040-06-02"] });
  await sendNow(page);
  await sees(faults(page), "The date is not open");
  assert.equal(await faults(page).locator("code").count(), 0);
  await sees(itemFrom(page, "Racing"), "This date is taken or closed");
  assert.deepEqual(await answersTo(racing.id), []);
});

test("an answer that was lost as the page closed is reported, and is not sent again", async (t) => {
  const page = await open(t, "inbox?q=racing", { refusals: /ERR_/ });
  const posts = [];
  await page.route("**/v1/inbox/*", (route) => posts.push(route));
  await hit(page, "Decline");
  await hit(page, "Send now");
  await eventually(() => posts.length > 0);
  await page.reload();
  await sees(page, "Sending…");
  await page.clock.runFor(UNDO_MS);
  await sees(faults(page), "Racing: Not sent. It did not arrive");
  await itemFrom(page, "Racing").waitFor();
  assert.equal(posts.length, 1);
});

test("sessions say who, what and how much, merge in time order, and come back with their filter and place", async (t) => {
  const [deal, shop] = [await stack.contact("ada", "Acme Tea"), await stack.contact("shop", "Acme Tea")];
  await deal.propose({ kind: "deal", terms: { fee: 18000, brand: "Acme", usage: "web", date: "2040-09-01" } });
  for (let sent = 0; sent < 30; sent++) await shop.send({ skill: "getOrder", arguments: { id: 7 } });
  const page = await open(t, "sessions", { refusals: /ERR_FAILED/ });
  const rows = page.locator(".links a");
  const times = () => rows.locator("time").evaluateAll((all) => all.map((time) => Date.parse(time.dateTime)));
  assert.equal(await rows.filter({ hasText: "To Clay & Co orders" }).count(), 25, "no older session jumps the queue");

  await search(page, "acme");
  await sees(page, "At least 25 sessions found");
  await hit(page, "Search further back");
  await sees(page, /^31 sessions found/);
  assert.deepEqual(
    await times(),
    (await times()).sort((a, b) => b - a),
  );
  assert.match(await rows.last().textContent(), /^Acme TeaAccepted.*18,000 USD.*2040-09-01.*To Ada's desk/);

  await rows.last().scrollIntoViewIfNeeded();
  const scroll = await page.evaluate(() => scrollY);
  await rows.last().click();
  await heading(page, "Timeline").waitFor();
  assert.equal((await factsIn(page.locator(".card", { has: heading(page, "Agreed terms") }))).Fee, "18,000 USD");
  await page.getByRole("link", { name: "Save the receipt" }).waitFor();
  assert.equal(await button(page, "Make a link that confirms").count(), 0);
  await page.locator(".back").click();
  await sees(page, /^31 sessions found/);
  assert.deepEqual([filtersIn(page), await page.evaluate(() => scrollY)], [{ q: "acme" }, scroll]);
  assert.ok(await rows.last().evaluate((row) => row.contains(document.activeElement)), "the keyboard is on that row");

  await shop.send({ skill: "stopShipment", arguments: { id: 7 } });
  await visit(page, "sessions?agent=shop&flow=stopShipment");
  await sees(page, "1 session found");
  await hit(page, "Remove filter: Flow stopShipment");
  await hit(page, "Remove filter: Clay & Co orders");
  await hit(page, "Filters");
  await page.getByLabel("Kind").selectOption("Proposal");
  await sees(page, /^\d sessions? found/);
  await auditNow(page, "sessions-filters");

  // To cause this takes 2,000 sessions that do not match.
  await page.route("**/shop/sessions?*", (route) => route.fulfill({ json: { items: [], next: "1" } }));
  await search(page, "nobody");
  await sees(page, "Only the latest sessions have been searched");
  await button(page, "Search further back").waitFor();

  // A search is not polled, but one that failed is tried again.
  await page.unrouteAll();
  await page.route("**/shop/sessions?*", (route) => route.abort(), { times: 1 });
  await search(page, "acme");
  await sees(page, "cannot be reached");
  await page.clock.fastForward(POLL_MS);
  await sees(page, /^1 session found/);
});

test("the inbox heals with no reload when an agent is removed, or another owner signs in from a second tab", async (t) => {
  const desk = (name) =>
    `name = "${name}"\ndescription = "A desk."\nenabled = true\nknock = true\ncard = "public"\nowners = ["rui@example.com"]`;
  for (const id of ["kept", "removed"]) {
    await stack.addAgent(id, desk(id));
    await stack.knock(id, `Caller of ${id}`, "Hello");
  }
  const page = await open(t, "", { refusals: /40[34]/ }, "rui@example.com");
  await sees(page, "2 items for you");
  await stack.admin("agents/removed", undefined, "DELETE");
  await page.clock.fastForward(POLL_MS);
  await sees(page, "1 item for you");
  await hit(page, "Reply");
  await page.getByLabel("Your reply").fill("Rui's own words");
  await hit(page, "Block");
  await page.getByRole("dialog").waitFor();

  await signIn(await page.context().newPage(), stack);
  await page.clock.fastForward(POLL_MS);
  await itemFrom(page, "Early").waitFor();
  assert.equal(await page.locator("[role=alert]:visible, dialog").count(), 0);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /own words/);
});

test("trusting a stranger asks first and names its namesake, and an item's age keeps up", async (t) => {
  await stack.contact("shop", "Bo's assistant");
  await stack.knock("shop", "bo’s assistant", "Hello");
  const page = await open(t, "inbox?q=assistant");
  await page.clock.fastForward("08:00");
  await sees(page.getByRole("article"), /[89] minutes ago/);
  await hit(page, "Trust");
  await sees(page.getByRole("dialog"), "You already have a contact called Bo's assistant");
  await hit(page.getByRole("dialog"), "Trust");
  await sees(page, "Trusting: bo’s assistant");
});

test("a half-typed reply to a contact who is then erased does not break the inbox", async (t) => {
  const { id } = await ask("Erased");
  const page = await open(t, "inbox?q=erased", { refusals: /404/ });
  await hit(page, "Reply");
  const route = `contacts/${(await sessionOf(id)).contact}/erasure`;
  await stack.admin(route, {});
  await eventually(async () => (await stack.admin(route)).endedAt);
  await page.clock.fastForward(POLL_MS);
  await sees(page, "Nothing matches");
});

test("a refused sign-in is explained in words, with a way back", async (t) => {
  const page = await openPage(t, browser);
  const begun = await page.request.get(`${stack.url}/dashboard/a2a/sign-in`, { maxRedirects: 0 });
  const asked = new URL(begun.headers().location).searchParams;
  await page.goto(`${asked.get("redirect_uri")}?error=access_denied&state=${asked.get("state")}`);
  await heading(page, "You were not signed in").waitFor();
  await sees(page, "It was refused");
  await audit(page, "sign-in-refused");
  assert.equal(await page.getByRole("link", { name: "Sign in again" }).getAttribute("href"), "/dashboard/a2a/sign-in");
  await heading(await signIn(page, stack), "Inbox").waitFor();
});
