// An owner looks after an agent: its contacts, usage, approvals, revisions and calendar.

import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { after, test } from "node:test";
import { audit, button, factsIn, heading, launch, openPage, PHONE, sees, signIn, visit } from "./browser.js";
import { eventually, OWNER, serve, startStack } from "./stack.js";

const [stack, browser, app] = await Promise.all([startStack(), launch(), serve((_, response) => response.end("Back"))]);
after(() => Promise.all([browser.close(), stack.stop(), app.stop()]));

async function open(t, route, options) {
  const page = await signIn(await openPage(t, browser, options), stack);
  page.setDefaultTimeout(10_000);
  await visit(page, route);
  return page;
}

/** By keyboard, since a click on a button that has just appeared is dropped. */
const choose = (scope, name) => scope.getByRole("button", { name, exact: true }).press("Enter");
const dialog = (page) => page.getByRole("dialog");
const cardOf = (page, title) => page.locator(".card", { has: heading(page, title) });
const nameBox = (page) => page.getByRole("textbox", { name: "Contact's name" });
const contactNamed = async (q) => (await stack.admin(`agents/shop/contacts?q=${q}`)).items[0];

/** Connects an OAuth client with an invitation's code. */
async function connect(t, name, resource, invitation) {
  const post = async (route, body, headers) =>
    (await fetch(`${stack.url}/oauth/${route}`, { method: "POST", body, headers })).json();
  const [redirect_uri, code_verifier] = [`${app.url}/callback`, "v".repeat(43)];
  const client = JSON.stringify({ client_name: name, redirect_uris: [redirect_uri] });
  const { client_id } = await post("register", client, { "Content-Type": "application/json" });
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const common = { client_id, redirect_uri, resource };
  const asked = { ...common, response_type: "code", code_challenge, code_challenge_method: "S256" };
  const page = await openPage(t, browser);
  await page.goto(`${stack.url}/oauth/authorize?${new URLSearchParams(asked)}`);
  await page.getByLabel("Invitation code or key").fill(invitation);
  await page.keyboard.press("Enter");
  await page.waitForURL(`${redirect_uri}?*`);
  const code = new URL(page.url()).searchParams.get("code");
  await post("token", new URLSearchParams({ ...common, grant_type: "authorization_code", code, code_verifier }));
  await page.close();
}

test("an agent's page", async (t) => {
  const partners = Array.from({ length: 16 }, (_, at) => stack.contact("shop", `Partner ${at + 1}`, "known"));
  await Promise.all([...partners, stack.knock("shop", "acme", "It is me"), stack.contact("shop", "Zed", "blocked")]);
  const page = await open(t, "agents/shop");
  const contacts = page.locator("section", { has: heading(page, "Contacts") }).getByRole("link");

  await t.test("has New key and Invite on a phone's first screen, and says who sets the bar", async () => {
    const { y: bar } = await page.getByRole("navigation").boundingBox();
    for (const name of ["New key", "Invite"]) {
      const { y, height } = await button(page, name).boundingBox();
      assert.ok(y + height < Math.min(bar, PHONE.height), `${name} ends at ${y + height}`);
    }
    await sees(page, "The agent's file sets its bar");
    assert.equal(await page.getByRole("link", { name: "Edit the bar" }).count(), 0);
  });

  await t.test("draws contacts a page at a time, and keeps a search in the address", async () => {
    assert.equal(await contacts.count(), 15);
    await choose(page, "Show more");
    await contacts.filter({ hasText: "Zed" }).waitFor();
    await page.getByLabel("Find a contact").fill("ACME");
    await contacts.nth(2).waitFor({ state: "detached" });
    await page.reload();
    await contacts.first().waitFor();
    assert.equal(await contacts.count(), 2);
  });

  await t.test("tells a stranger from the partner whose name it took", async () => {
    const [partner, stranger] = await contacts.allTextContents();
    assert.doesNotMatch(partner, /Name not verified/);
    assert.match(stranger, /Name not verified/);
    await contacts.nth(1).click();
    await sees(page, "This contact chose its own name");
    assert.equal(await page.getByRole("button", { name: /New key|Invite/ }).count(), 0);
    await page.getByRole("link", { name: "Clay & Co orders", exact: true }).click();
    await heading(page, "Contacts").waitFor();
  });

  await t.test("warns of a key for a blocked contact, and asks before a tier lifts the block", async () => {
    await choose(page, "New key");
    await nameBox(page).fill("zed");
    await page.getByRole("combobox", { name: "Tier" }).selectOption("trusted");
    await choose(page, "Make a key");
    await sees(dialog(page), "This contact is blocked");
    await choose(dialog(page), "Cancel");
    await page.getByRole("combobox", { name: "Tier" }).selectOption("");
    await choose(page, "Make a key");
    await sees(page.getByRole("alert"), "zed is blocked, so this key will not work");
    assert.equal((await contactNamed("zed")).tier, "blocked");
  });

  await t.test("invites a person, and changes and ends their app's grant", async (t) => {
    await choose(page, "Invite");
    await nameBox(page).fill("Bo");
    await page.reload();
    await choose(page, "Make an invitation");
    const [url, code] = await Promise.all(
      ["Address to send", "Code for Bo"].map((name) => page.getByLabel(name).inputValue()),
    );
    await connect(t, "Bo's assistant", url, code);
    const grant = async () => (await stack.admin("agents/shop/grants")).items[0];

    await visit(page, "agents/shop?q=acme");
    await cardOf(page, "Connected apps").getByRole("link", { name: "Bo" }).waitFor();
    await choose(page, "Change Bo's assistant");
    await dialog(page).getByLabel("Confirm writes").check();
    await choose(dialog(page), "Save");
    await sees(cardOf(page, "Connected apps"), "Confirms writes");
    assert.ok((await grant()).scopes.includes("confirm"));
    await choose(page, "New key");
    await audit(page, "agent");

    await cardOf(page, "Connected apps").getByRole("link", { name: "Bo" }).click();
    await heading(page, "Bo").waitFor();
    await choose(page, "Disconnect Bo's assistant");
    await choose(dialog(page), "Disconnect");
    await sees(page, "No app has access");
    assert.ok((await grant()).endedAt);
  });

  await t.test("shows that an invitation was used, and withdraws one that was not", async () => {
    await sees(cardOf(page, "Invitations"), "Used");
    await stack.admin("agents/shop/invitations", { name: "Bo" });
    await visit(page, "agents/shop");
    await cardOf(page, "Invitations")
      .getByRole("button", { name: /^Withdraw invitation/ })
      .press("Enter");
    await choose(dialog(page), "Withdraw");
    await sees(cardOf(page, "Invitations"), "Withdrawn");
    await audit(page, "invitations");
    const { items } = await stack.admin("agents/shop/invitations");
    assert.deepEqual(items.map(({ status }) => status).sort(), ["used", "withdrawn"]);
  });
});

test("a contact's page", async (t) => {
  const mara = await stack.contact("shop", "Mara");
  await mara.send("Where is order 7?");
  await mara.send("Please cancel order 9");
  const { id } = await contactNamed("mara");
  await stack.admin(`contacts/${id}/attributes`, { attributes: { code: "20", region: "north", old: true } });
  const page = await open(t, `contacts/${id}`, { refusals: /400/ });

  await t.test("has its sessions, usage and inbox, and makes it a key that expires", async () => {
    await page.getByRole("link", { name: /Where is order 7/ }).waitFor();
    await sees(page, "2 answers in the last 30 days");
    const inbox = await page.getByRole("link", { name: "Its inbox items" }).getAttribute("href");
    assert.equal(inbox, `#/inbox?agent=shop&contact=${id}`);
    await choose(page, "New key");
    await page.getByLabel("Expires").selectOption("90");
    await choose(page, "Make a key");
    await sees(cardOf(page, "Keys"), "expires");
    assert.equal(await cardOf(page, "Keys").getByRole("listitem").count(), 2);
    await page.getByLabel("Key for Mara").and(page.locator(":focus")).waitFor();
    await audit(page, "contact");
  });

  await t.test("saves only the attributes that were changed, with their types", async () => {
    await stack.admin(`contacts/${id}/attributes`, { attributes: { region: "south" } });
    await page.getByLabel("old", { exact: true }).fill("");
    await page.getByLabel("New attribute").fill("my orders");
    await page.getByLabel("Its value").fill(" [7, 8] ");
    await choose(page, "Save attributes");
    await sees(page.getByRole("alert"), "is not a name");
    await page.getByLabel("New attribute").fill("orders");
    await choose(page, "Save attributes");
    await page.getByLabel("orders", { exact: true }).waitFor();
    assert.deepEqual((await stack.admin(`contacts/${id}`)).attributes, { code: "20", region: "south", orders: [7, 8] });
    assert.equal(await page.getByLabel("code", { exact: true }).inputValue(), '"20"');
  });

  await t.test("asks before it erases, and shows the wait and the end", async () => {
    await choose(page, "Erase this contact");
    await sees(dialog(page), "This cannot be undone");
    await choose(dialog(page), "Cancel");
    assert.ok(!(await stack.admin(`contacts/${id}`)).erasedAt);

    // The worker may end before the page first looks.
    await page.route("**/erasure", async (route) => {
      if (route.request().method() !== "GET") return route.continue();
      await route.fulfill({ json: { ...(await stack.admin(`contacts/${id}/erasure`)), endedAt: null } });
    });
    await choose(page, "Erase this contact");
    await choose(dialog(page), "Erase for good");
    await page.getByRole("progressbar", { name: "Erasing" }).waitFor();
    await page.unroute("**/erasure");
    await sees(page, /Erased on .*: 2 sessions/);
    assert.doesNotMatch(await page.getByRole("main").textContent(), /Mara|order 7/);
    assert.equal(await page.locator(":focus").textContent(), "An erased contact");
  });

  await t.test("offers no key to a contact from an outside issuer, whom no name leads to", async (t) => {
    const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const keys = [{ ...publicKey.export({ format: "jwk" }), kid: "one", alg: "RS256", use: "sig" }];
    const issuer = await serve((_, response) =>
      response.end(JSON.stringify({ issuer: issuer.url, jwks_uri: `${issuer.url}/keys`, keys })),
    );
    t.after(issuer.stop);
    const issuers = `issuers = [{ url = "${issuer.url}", audience = "door" }]`;
    await stack.addAgent("staff", `name = "Staff"\nenabled = true\nowners = ["${OWNER}"]\n${issuers}`);
    const claims = { iss: issuer.url, aud: "door", sub: "rui", exp: Math.floor(Date.now() / 1000) + 600 };
    const signed = [{ alg: "RS256", kid: "one" }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    await stack
      .holding("staff", `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`)
      .send("Hello");

    await visit(page, `contacts/${(await stack.admin("agents/staff/contacts")).items[0].id}`);
    await heading(page, "Keys").waitFor();
    assert.equal(await page.getByRole("button", { name: /New key|Invite/ }).count(), 0);
  });
});

test("what a partner has done", async (t) => {
  const acme = await stack.contact("shop", "acme");
  const cancelled = await acme.send({ skill: "cancelOrder", arguments: { id: 8 } });
  await eventually(async () => (await acme.task(cancelled.id)).status.state === "TASK_STATE_COMPLETED");
  for (const id of [7, 8, 8]) await acme.send({ skill: "getOrder", arguments: { id } });
  await (await stack.contact("shop", "globex")).send({ skill: "getOrder", arguments: { id: 9 } });
  const page = await open(t, "usage?agent=shop");
  const bars = (title) => page.getByRole("figure").filter({ hasText: title }).getByRole("listitem").allTextContents();

  await t.test("is in the usage charts, as text too, for the period in the address", async () => {
    const { items } = await stack.admin("agents/shop/usage");
    const total = items.reduce((sum, { count }) => sum + count, 0);
    await heading(page, `${total} answers`).waitFor();
    const byDay = Object.values(await factsIn(page)).map((text) => Number.parseInt(text, 10));
    assert.equal(
      byDay.reduce((sum, count) => sum + count),
      total,
    );
    assert.equal((await bars("By contact"))[0], "acme4");
    await audit(page, "usage");

    await page.getByLabel("Period").selectOption("365");
    await sees(page, "By month");
    await page.getByLabel("Period").selectOption("");
    await page.getByLabel("From").fill("2021-03-01");
    await page.getByLabel("To", { exact: true }).fill("2021-03-02");
    await page.waitForURL(/usage\?agent=shop&from=2021-03-01&to=2021-03-02$/);
    await page.reload();
    await sees(page, "No answers in this period");

    await visit(
      page,
      `usage?agent=shop&contact=${items.find(({ skill, outcome }) => skill === "cancelOrder" && outcome === "completed").contact}&days=7`,
    );
    assert.deepEqual(await bars("By skill"), ["getOrder3", "cancelOrder1"]);
    assert.deepEqual(await bars("By outcome"), ["Completed4"]);
  });

  await t.test("under a standing approval is listed by day, with its session and its contact", async () => {
    await visit(page, "approvals?agent=shop");
    const href = (name) => page.getByRole("main").getByRole("link", { name }).getAttribute("href");
    assert.equal(await href("cancelOrder"), `#/sessions/${cancelled.id}`);
    assert.match(await href("acme"), /^#\/contacts\/shop\./);
    await audit(page, "approvals");
    await choose(page, "Earlier week");
    await sees(page, "Nothing ran under a standing approval");
    assert.match(page.url(), /agent=shop&day=\d{4}-/);
  });
});

test("revisions say who changed what, and an admin key rolls one back without being kept", async (t) => {
  const page = await open(t, "agents", { refusals: /401/ });
  const { bar: was } = await stack.admin("agents/ada/bar");
  const now = structuredClone(was);
  now.kinds.booking.price.ask = 5200;
  const headers = { Origin: stack.url };
  const edit = await page.request.post(`${stack.url}/api/owner/v1/agents/ada/bar`, { data: { was, now }, headers });
  assert.ok(edit.ok(), await edit.text());
  await visit(page, "agents/ada");
  await sees(page, "have not been applied from the agent's file");
  assert.equal(await page.getByRole("link", { name: "Edit the bar" }).getAttribute("href"), "#/bar/ada");
  await page.getByRole("link", { name: "Revisions" }).click();
  await sees(page, "Changed in the console by you");
  await sees(page, "booking.price.ask");

  const { key } = await stack.admin("admin-keys", { name: "Rollback" });
  await choose(page, "Roll back to this: revision 1");
  await page.getByLabel("Admin key").fill(key.slice(0, -4));
  await page.keyboard.press("Enter");
  await sees(dialog(page), "That is not an admin key");
  await page.getByLabel("Admin key").fill(` ${key} `);
  await page.keyboard.press("Enter");
  await sees(page, "Rolled back to revision 1 by admin key");
  assert.deepEqual((await stack.admin("agents/ada/bar")).bar, was);
  const kept = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, history.state, location.href]));
  assert.ok(!kept.includes(key.slice(0, -4)));
  assert.equal(await page.getByLabel("Admin key").count(), 0);
  await audit(page, "revisions");
});

test("the calendar", async (t) => {
  const kinds = `kinds.booking = { required = ["date"], dates = { to = "2040-05-28", except = ["2040-05-03"] } }
kinds.deal = { required = ["date"], dates = { except = ["2040-05-03"] } }`;
  await stack.addAgent(
    "bo",
    `name = "Bo"\nenabled = true\nowners = ["${OWNER}"]\n[represent]\narchetype = "talent"\n${kinds}`,
  );
  const block = (dates) => stack.admin("agents/bo/dates/block", { dates });
  const held = async () => (await stack.admin("agents/bo/dates?from=2040-01-01")).items;
  await (await stack.contact("bo", "Tejo")).propose({ kind: "booking", terms: { date: "2040-05-16" } });
  await block(["2040-05-01"]);

  const page = await openPage(t, browser, { timezoneId: "America/Los_Angeles" });
  page.setDefaultTimeout(10_000);
  await page.clock.install({ time: "2040-05-02T03:00:00Z" });
  await visit(await signIn(page, stack), "calendar?agent=bo");
  const day = (name) => page.getByRole("group", { name: "Days" }).getByRole("button", { name });
  async function pick(from, to, note = "") {
    await page.getByLabel("First day").fill(from);
    await page.getByLabel("Last day").fill(to);
    await page.getByLabel("Note").fill(note);
  }

  await t.test("begins on the person's own today", async () => {
    assert.match(await page.locator("[aria-current=date]").getAttribute("aria-label"), / 1 May 2040, blocked$/);
  });

  await t.test("marks the dates that the bar closes", async () => {
    await day(/ 3 May 2040, closed$/).waitFor();
    await day(/29 May 2040, closed for booking$/).waitFor();
    await day(/28 May 2040$/).waitFor();
    await sees(cardOf(page, "Closed by the bar"), /Open only until .*28 May 2040/);
  });

  await t.test("refreshes by itself, and keeps what is being typed", async () => {
    await pick("2040-05-10", "2040-05-11", "Recording");
    await block(["2040-05-21"]);
    await page.clock.fastForward("00:20");
    await day(/21 May 2040, blocked$/).waitFor();
    await page.reload();
    await choose(page, "Block");
    await sees(cardOf(page, "Held dates"), "Recording");
  });

  await t.test("replaces the note of a day that is blocked again, and says so", async () => {
    await pick("2040-05-10", "2040-05-12", "Mixing");
    await choose(page, "Block");
    await sees(page, "Blocked 1 day. Changed the note on 2 blocked days.");
    await sees(cardOf(page, "Held dates"), "Blocked, 3 daysMixing");
    await audit(page, "calendar");
  });

  await t.test("blocks as many days at once as it says", async () => {
    await pick("2040-06-01", "2040-09-06");
    await choose(page, "Block");
    await sees(page, "That is 98 days. Block at most 97 at a time.");
    await pick("2040-06-01", "2040-09-05");
    await choose(page, "Block");
    await sees(cardOf(page, "Held dates"), "Blocked, 97 days");
  });

  await t.test("releases a range of any length, and leaves its bookings", async () => {
    await page.getByRole("button", { name: /^Release the block on .*10.*12 May/ }).press("Enter");
    await choose(dialog(page), "Release");
    await sees(page, "Released 3 blocked days.");
    await pick("2040-05-01", "2040-12-31");
    await choose(page, "Release these days");
    await choose(dialog(page), "Release");
    await sees(page, "Released 99 blocked days. Still booked: 1 day.");
    assert.deepEqual(
      (await held()).map(({ date }) => date),
      ["2040-05-16"],
    );
  });

  await t.test("asks before a new address ends the feed's old one", async () => {
    const { url } = await stack.admin("agents/bo/calendar-feed", {});
    await choose(page, "New address");
    await choose(dialog(page), "Cancel");
    assert.ok((await fetch(url)).ok);
    await choose(page, "New address");
    await choose(dialog(page), "Make it");
    assert.ok((await fetch(await page.getByLabel("Feed address").inputValue())).ok);
    assert.ok(!(await fetch(url)).ok);
  });
});
