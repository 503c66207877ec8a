// A person puts auctions, delegations and debates to peers, and finds them again.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import {
  audit,
  button,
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
import { eventually, serve, startStack } from "./stack.js";

/** It answers when a test tells it to. */
const asked = [];
const model = await serve(async (request, response) => asked.push({ prompt: await text(request), response }));

/** Has the model answer the next call, and gives that call's prompt. */
async function speak(content) {
  const { prompt, response } = await eventually(() => asked.shift());
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
  return prompt;
}

const [stack, withModel, browser] = await Promise.all([
  startStack(),
  startStack({ POSTERN_MODEL: "openai:scripted", POSTERN_MODEL_URL: model.url }),
  launch(),
]);
after(() => Promise.all([browser.close(), stack.stop(), withModel.stop(), model.stop()]));

async function open(t, route, { on = stack, user, ...options } = {}) {
  const page = await signIn(await openPage(t, browser, options), on, user);
  await visit(page, route);
  return page;
}

const listed = (page) => page.getByRole("main").getByRole("listitem");

async function describeJob(page, title) {
  await page.getByLabel("Title").fill(title);
  await page.getByLabel("Requirements").fill("Find every grant by wildcard.");
}

test("an auction shows its date and input, and names no pay when nothing ran", async (t) => {
  const page = await open(t, "auction");
  await describeJob(page, "Access review");
  await type(page.getByLabel("Capability"), "security_audit");
  await type(page.getByLabel("Input"), "{policy: allow *}");
  await press(button(page, "Ask for bids"));
  await sees(page, "This begins as JSON, but is not");

  await type(page.getByLabel("Input"), '{"policy": "allow *"}');
  await press(button(page, "Ask for bids"));
  await sees(page, "auditor won at a price of 45.65. It has done the job.");
  await sees(page, "That is more than it bid.");
  await page.reload();
  await sees(page, "grants by wildcard");
  await sees(page, /^Opened \d+ \w+ \d{4}/);
  await sees(page, "Find every grant by wildcard.");
  assert.equal((await factsIn(page)).Policy, "allow *");
  assert.equal(await page.getByRole("figure").getByRole("listitem").count(), 2);
  await audit(page, "auction");

  await press(button(page, "Copy to a new auction"));
  await press(page.getByRole("switch", { name: "Run the winner" }), "Space");
  await press(button(page, "Ask for bids"));
  await sees(page, "The job was not run.");
  assert.equal((await factsIn(page)).Policy, "allow *");
  assert.doesNotMatch(await page.getByRole("main").textContent(), /paid/);
});

test("a mistyped capability shows those that exist, and slow cards hold up nothing", async (t) => {
  const page = await open(t, "inbox");
  const held = [];
  await page.route("**/capabilities", (call) => held.push(call), { times: 1 });
  await visit(page, "auction");
  await describeJob(page, "Second review");
  await type(page.getByLabel("Capability"), "secuirty");
  await (await eventually(() => held.shift())).continue();
  await sees(page, "No peer offers that");
  await sees(page.locator("details"), "security_audit");
  await audit(page, "auctions");

  await press(button(page, "Ask for bids"));
  await sees(page, "No peer offers secuirty.");
  await sees(page, "security_audit");
});

test("an unclear top price is refused, and an auction with no input whose answer was lost runs once, over a reload", async (t) => {
  const page = await open(t, "auction", { user: "lee@example.com", refusals: /400|ERR_FAILED/ });
  await describeJob(page, "Access review");
  await page.getByLabel("Top price").fill("6.000");
  await press(button(page, "Ask for bids"));
  await page.getByLabel("Top price").and(page.locator("[aria-invalid]")).waitFor();
  await sees(page.getByRole("alert"), /^Top price: /);

  await page.getByLabel("Top price").fill("6000");
  await loseNextAnswer(page, "**/a2a/auction");
  await press(button(page, "Ask for bids"));
  await sees(page, "cannot be reached");
  await page.reload();
  const retried = page.waitForRequest((request) => request.method() === "POST");
  await press(button(page, "Ask for bids"));
  assert.equal((await retried).postDataJSON().maxPrice, "6000");
  await sees(page, "It has done the job.");
  await visit(page, "auction");
  assert.equal(await listed(page).count(), 1);
  assert.equal(await page.getByLabel("Title").inputValue(), "");
});

test("a job goes to whoever offers a capability, and what was typed outlasts a reload", async (t) => {
  const page = await open(t, "delegations", { refusals: /404/ });
  await page.getByLabel("Peer", { exact: true }).selectOption("Whoever offers a capability");
  await page.getByLabel("Capability", { exact: true }).fill("baking");
  await page.getByLabel("The job").fill("Audit an access policy");
  await page.getByLabel("Input").fill("[1]");
  await page.reload();
  await press(button(page, "Give the job"));
  await sees(page, "The input must have named fields");
  await page.getByLabel("Input").fill('{"ticket": 9007199254740993}');
  const sent = page.waitForRequest((request) => request.method() === "POST");
  await press(button(page, "Give the job"));
  assert.match((await sent).postData(), /"ticket":9007199254740993,/);
  await sees(page.getByRole("alert"), "No peer offers baking");
  await page.getByLabel("Input").fill("");

  await page.getByLabel("Capability", { exact: true }).fill("security_audit");
  await press(button(page, "Give the job"));
  await heading(page, "A job for auditor").waitFor();
  await sees(page, "grants by wildcard");
  await sees(page.locator("blockquote"), "Audit an access policy");
  await audit(page, "delegation");
  await press(page.getByRole("main").getByRole("link", { name: "Delegations" }));
  await sees(listed(page), "Given to auditor");
  await audit(page, "delegations");
});

test("a debate says who is speaking, keeps a remark typed meanwhile, and folds a long topic", async (t) => {
  const topic = `Move billing to the new provider in March. ${"It halves our fees, and the contract ends then. ".repeat(30)}`;
  const page = await open(t, "debate", { on: withModel });
  await type(page.getByLabel("Topic"), topic);
  await press(button(page, "Open the debate"));
  await press(button(page, "Hear the proposer"));
  await sees(page.getByRole("status"), "The proposer is speaking");
  assert.ok((await page.getByRole("heading", { level: 1 }).boundingBox()).height < 200);
  assert.equal(await page.locator("details blockquote").textContent(), topic);

  const remark = page.getByLabel("Interject");
  await type(remark, "What if we must go back?");
  await speak("For: the new provider halves our fees.");
  await button(page, "Hear the critic").waitFor();
  assert.equal(asked.length, 0, "it pauses after a turn");
  assert.equal(await page.locator(":focus").inputValue(), "What if we must go back?");

  await press(button(page, "Hear the critic"));
  await press(remark, "End");
  await page.keyboard.insertText(" And who pays?");
  assert.match(await speak("Against: the rollback is untested."), /What if we must go back/);
  await button(page, "Hear the judge").waitFor();
  await page.reload();
  assert.equal(await remark.inputValue(), "And who pays?");

  await press(button(page, "Hear the judge"));
  await type(remark, "Too late");
  await speak("Against: test the rollback first.");
  await sees(page, "Proposer dissents");
  await sees(page, "nobody has heard this remark");
  await remark.fill("");

  await type(page.getByLabel("Decision"), "Wait until May");
  await type(page.getByLabel("Reason"), "Nobody has tried going back.");
  await press(button(page, "Record the decision"));
  await sees(page, "Recorded after turn 3");
  await page.reload();
  await sees(page, "Wait until May");
  await audit(page, "debate");
});

test("a debate turn that is retried after its answer was lost is taken once", async (t) => {
  const page = await open(t, "debate", { on: withModel, refusals: /ERR_FAILED/ });
  // No timed load may show the lost turn first.
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.getByLabel("Topic").fill("Move billing in March");
  await press(button(page, "Open the debate"));
  await loseNextAnswer(page, "**/a2a/messages");
  await press(button(page, "Hear the proposer"));
  await speak("For: it is cheaper.");
  await sees(page, "cannot be reached");
  await press(button(page, "Hear the proposer"));
  await sees(page, "1 of 3 turns taken");
  await press(button(page, "Hear the critic"));
  await speak("Against: it is risky.");
  await sees(page, "2 of 3 turns taken");
});

test("with no model, a person chooses each seat; and what they make is found again, by them alone", async (t) => {
  const maker = await open(t, "debate", { user: "pat@example.com" });
  const made = [];
  async function make(verb, list, words) {
    await press(button(maker, verb));
    await maker.waitForURL(new RegExp(`#/${list}/.`));
    made.push({ list, words, route: new URL(maker.url()).hash.slice(2) });
  }

  await sees(maker, "This deployment has no model");
  await maker.getByLabel("Topic").fill("Hire a second potter");
  assert.equal(await maker.locator("select:invalid").count(), 3);
  await maker.getByLabel("Proposer").selectOption("auditor");
  for (const seat of ["Critic", "Judge"]) await maker.getByLabel(seat).selectOption("Nobody");
  await make("Open the debate", "debate", "Hire a second potter");

  await visit(maker, "auction");
  await describeJob(maker, "Kiln audit");
  await maker.getByLabel("Input").fill("allow everyone");
  await make("Ask for bids", "auction", "Kiln audit");
  await sees(maker, "allow everyone");
  await sees(maker, "It has done the job.");

  await visit(maker, "delegations");
  await maker.getByLabel("Peer", { exact: true }).selectOption("scanner");
  await maker.getByLabel("The job").fill("Audit an access policy");
  await make("Give the job", "delegations", "scanner");

  await visit(maker, "proposals");
  await maker.getByLabel("First peer").selectOption("auditor");
  await maker.getByLabel("Kind").fill("workshop");
  await make("Send the proposal", "proposals", "Workshop");

  const [same, other] = await Promise.all([
    open(t, "debate", { user: "pat@example.com" }),
    open(t, "debate", { user: "sam@example.com", refusals: /40[34]/ }),
  ]);
  await audit(same, "debates");
  for (const { list, words, route } of made) {
    await Promise.all([visit(same, list), visit(other, list)]);
    await press(listed(same).getByRole("link", { name: words }));
    await sees(same.getByRole("heading", { level: 1 }), words);
    assert.equal(new URL(same.url()).hash, `#/${route}`);

    await sees(other, /^No \w+ yet$/);
    await visit(other, route);
    await heading(other, "Not found").waitFor();
  }
});
