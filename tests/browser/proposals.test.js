// A person sends proposals out and answers for them. An owner sees imported calendars, and a proposal made in words.

import assert from "node:assert/strict";
import { json, text } from "node:stream/consumers";
import { after, test } from "node:test";
import {
  audit,
  button,
  DESKTOP,
  factsIn,
  heading,
  launch,
  loseNextAnswer,
  openPage,
  press,
  sees,
  signIn,
  type,
  visit,
} from "./browser.js";
import { eventually, OWNER, serve, startStack } from "./stack.js";

const SMALL_PHONE = { width: 360, height: 740 };

/** A peer that is not Postern. It keeps its task open, and answers with `says`. */
const chatty = { says: "Make it <b>4,000</b>? <img src=x>", heard: [] };
const peer = await serve(async (request, response) => {
  response.setHeader("Content-Type", "application/json");
  const supportedInterfaces = [{ url: peer.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
  if (request.method === "GET") return response.end(JSON.stringify({ supportedInterfaces, skills: [{ id: "chat" }] }));
  const { id, method, params } = await json(request);
  if (method === "SendMessage") chatty.heard.push(params.message.parts[0].text);
  const message = { messageId: "m", role: "ROLE_AGENT", parts: [{ text: chatty.says }] };
  const task = { id: "t", contextId: "c", status: { state: "TASK_STATE_INPUT_REQUIRED", message } };
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result: method === "SendMessage" ? { task } : task }));
});

const EVENT = ["UID:1", "SUMMARY:Dentist", "DTSTART;VALUE=DATE:DAY", "DURATION:P1D"];
const busyDay = new Date(Date.now() + 40 * 86_400_000).toISOString().slice(0, 10);
const feeds = await serve((request, response) => {
  const lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", ...EVENT, "END:VEVENT", "END:VCALENDAR", ""];
  if (request.url === "/gone.ics") response.writeHead(404).end();
  else response.end(lines.join("\r\n").replace("DAY", busyDay.replaceAll("-", "")));
});

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop(), peer.stop(), feeds.stop()]));

await stack.admin("secrets/ada-key", { value: (await stack.contact("ada", "Northwind")).key }, "PUT");
const peers = [
  { name: "ada", url: `${stack.url}/a2a/p/ada`, secret: "ada-key" },
  { name: "chatty", url: peer.url },
];
await stack.admin("peers", { peers }, "PUT");

async function open(t, route, { user, ...options } = {}) {
  const page = await signIn(await openPage(t, browser, { viewport: SMALL_PHONE, ...options }), stack, user);
  await visit(page, route);
  return page;
}

async function fillIn(page, first, date) {
  await page.getByLabel("First peer").selectOption(first);
  await page.getByLabel("Kind").fill("booking");
  await page.getByLabel("Terms").fill(`date: ${date}\ncity = Lisbon\ncurrency: USD`);
  await page.getByLabel("Opening price").fill("3700");
  await page.getByLabel("Private limit").fill("4321");
}

const routeOf = (page) => `${stack.url}/api/a2a/v1/proposals/${page.url().split("/").at(-1)}`;
const stored = (page) => page.evaluate(() => JSON.stringify({ ...sessionStorage, ...localStorage }));
const confirm = (page, verb) => press(button(page.getByRole("dialog"), verb));

test("on a phone, a person with no agent takes a counter past their limit, and saves the receipt", async (t) => {
  const page = await open(t, "proposals", { user: "pat@example.com", refusals: /400/ });
  await fillIn(page, "ada", "2040-05-08");
  await page.getByLabel("Peer 2").selectOption("chatty");
  assert.doesNotMatch(await stored(page), /4321/);
  await page.reload();
  assert.equal(await page.getByLabel("Peer 2").inputValue(), "chatty");
  assert.equal(await page.getByLabel("Private limit").inputValue(), "");
  await page.getByLabel("Private limit").fill("4321");
  await press(button(page, "Send the proposal"));
  await sees(page, "ada has yet to decide");
  const [item] = (await stack.admin("agents/ada/inbox")).items;
  await stack.admin(`inbox/${item.id}`, { action: "counter", terms: { fee: 5000, date: "2040-05-09" } });
  // This saves waiting for the worker's own next look. The page must notice by itself.
  await page.request.post(routeOf(page), { data: { action: "check" } });
  await sees(page, "(was 2040-05-08)");
  await audit(page, "proposal-counter");

  await press(button(page, "Accept the counter"));
  await confirm(page, "Accept");
  await sees(page, "the price is past your limit");
  await page.keyboard.insertText("5k");
  assert.doesNotMatch(await stored(page), /5k/);
  await page.keyboard.press("Enter");
  await confirm(page, "Accept");
  await heading(page, "Booking with ada").waitFor();
  assert.equal((await factsIn(page)).Fee, "5,000 USD");
  await audit(page, "proposal-accepted");

  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    press(page.getByRole("link", { name: "Save the receipt" })),
  ]);
  const claims = JSON.parse(Buffer.from((await text(await saved.createReadStream())).split(".")[1], "base64url"));
  assert.equal(claims.terms.fee, 5000);

  await visit(page, "proposals");
  await page.getByRole("link", { name: /Booking with ada.*Accepted/ }).waitFor();
  await audit(page, "proposals");
});

test("at a desk, a peer's words stay text, and a stale page answers nothing and keeps what was typed", async (t) => {
  const page = await open(t, "proposals", { viewport: DESKTOP, refusals: /409/ });
  await fillIn(page, "chatty", "2040-06-01");
  await press(button(page, "Send the proposal"));
  assert.equal(await page.locator("blockquote").textContent(), chatty.says);
  const offered = await page.getByRole("main").getByRole("button").allTextContents();
  assert.deepEqual(offered, ["Send reply", "Check again", "We have a deal", "End with no deal", "Withdraw"]);
  await type(page.getByLabel("Your reply"), "We can do 3,500.");

  // The page's own looks show nothing new, while another device moves the proposal on.
  const route = routeOf(page);
  const stale = await (await page.request.get(route)).json();
  let isStale = true;
  await page.route(`${route}*`, (call) => {
    isStale &&= call.request().method() === "GET";
    return isStale ? call.fulfill({ json: stale }) : call.continue();
  });
  chatty.says = "Now it is 4,200.";
  await page.request.post(route, { data: { action: "check" } });
  await press(button(page, "Send reply"));
  await sees(page, "so that changed nothing");
  await sees(page, chatty.says);
  assert.equal(await page.getByLabel("Your reply").inputValue(), "We can do 3,500.");
  assert.equal(chatty.heard.length, 1);
  await audit(page, "proposal-words");

  chatty.says = "Done.";
  await press(button(page, "Send reply"));
  await sees(page, /^Done\.$/);
  assert.equal(chatty.heard[1], "We can do 3,500.");
  assert.equal(await page.getByLabel("Your reply").inputValue(), "");
  await press(page.getByText("We agreed on other terms"));
  await page.getByLabel("Fee").fill("3500");
  await press(button(page, "Record these terms"));
  await confirm(page, "Record");
  await sees(page, "It has no receipt");
  assert.equal((await (await page.request.get(route)).json()).proposal.terms.fee, 3500);
});

test("a proposal whose answer was lost is sent once, over a reload, and its limit is never stored", async (t) => {
  const page = await open(t, "proposals", { user: "lee@example.com", refusals: /409|ERR_FAILED/ });
  await fillIn(page, "chatty", "2040-07-01");
  await loseNextAnswer(page, "**/v1/proposals");
  await press(button(page, "Send the proposal"));
  await sees(page, "cannot be reached");
  assert.doesNotMatch(await stored(page), /\b4321"|"4321/);
  await page.reload();
  await page.getByLabel("Private limit").fill("4000");
  await page.keyboard.press("Enter");
  await sees(page, "has been sent already");
  await page.getByLabel("Private limit").fill("4321");
  await page.keyboard.press("Enter");
  await heading(page, "Booking to chatty").waitFor();
  assert.equal((await (await page.request.get(`${stack.url}/api/a2a/v1/proposals`)).json()).items.length, 1);
});

test("a proposal in words is read back on the hosted page, and in the owner's timeline", async (t) => {
  const caller = await stack.contact("ada", "Tejo Live");
  const { id } = await caller.send("We'd like to book you in Lisbon on 3 July 2040 for $5,000");
  const page = await open(t, `sessions/${id}`);
  await sees(page, "not yet proposed");
  assert.equal(await page.getByText("Missing:").count(), 0);
  await audit(page, "session-read-back");

  await page.goto(await stack.taskLink(id));
  await sees(page, "Is this what you propose?");
  assert.equal((await factsIn(page)).Date, "2040-07-03");
  await press(button(page, "Yes, propose this"));
  await heading(page, "You have a deal").waitFor();
});

test("the calendar shows the days that a feed closes, and a feed that cannot be read", async (t) => {
  await stack.admin("secrets/old-diary", { value: `${feeds.url}/gone.ics` }, "PUT");
  const calendars = `calendars = [{ url = "${feeds.url}/work.ics" }, { secret = "old-diary" }]`;
  const bar = `[represent]\narchetype = "talent"\n${calendars}\nkinds.booking = { required = ["date"] }`;
  await stack.addAgent("bo", `name = "Bo"\nenabled = true\nowners = ["${OWNER}"]\n${bar}`);
  await eventually(async () => (await stack.admin("agents/bo/calendars")).items.every((it) => it.readAt || it.fault));

  const page = await open(t, "calendar");
  await page.getByLabel("Agent").selectOption("bo");
  await sees(page, "It closes 1 day");
  const broken = page.getByRole("listitem").filter({ hasText: "old-diary" });
  assert.match(await broken.textContent(), /Not read yet.*404/);
  await page.getByLabel("First day").fill(busyDay);
  await page.getByLabel("First day").fill("");
  assert.equal(await page.getByRole("button", { name: /, busy$/ }).textContent(), String(Number(busyDay.slice(8))));
  await audit(page, "calendar-imported");
});
