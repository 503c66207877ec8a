// An owner of three agents has 1,500 items waiting.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { DESKTOP, launch, openPage, PHONE, sees, signIn } from "./browser.js";
import { startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

const BUSY = "busy@example.com";
const AGENTS = ["north", "south", "west"];
/** Each turn reads all of its contact's items, so many contacts with a few each are cheapest to make. */
const EACH = 10;
const AT_ONCE = 4;

const desk = (name) => `name = "${name}"
  description = "Asks before it does anything."
  enabled = true
  owners = ["${BUSY}"]
  tiers.known = { mode = "ask", tools = ["*"] }
  [[flows]]
  id = "quote"
  description = "Ask for a quote"
  steps = [{ id = "price", ask = "owner", prompt = "How much?" }]`;

const partner = (number) => `Partner ${String(number).padStart(3, "0")}`;

/** The partners from `first` up to `end` each leave their items with one of the agents. */
async function arrive(first, end) {
  let next = first;
  async function work() {
    for (let number = next++; number < end; number = next++) {
      const caller = await stack.contact(AGENTS[number % AGENTS.length], partner(number), "known");
      for (let sent = 0; sent < EACH; sent++) await caller.send({ skill: "quote", arguments: {} });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

/** Opens the inbox with no polls, and says what it asked for and how many items each answer had. */
async function firstPage(t, options) {
  const page = await openPage(t, browser, options);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const reads = [];
  page.on("response", (response) => {
    if (response.url().includes("/api/"))
      reads.push(response.json().then(({ items }) => [response.url(), items?.length]));
  });
  await signIn(page, stack, BUSY);
  await sees(page, "At least 25 items for you");
  return { page, cost: { reads: (await Promise.all(reads)).sort(), cards: await page.getByRole("article").count() } };
}

test("among 1,500 items, any partner's is three actions away, and the first page costs what it does with 150", async (t) => {
  await Promise.all(AGENTS.map((id) => stack.addAgent(id, desk(id))));
  await arrive(0, 15);
  const few = await firstPage(t);
  await arrive(15, 150);

  for (const [options, numbers] of [
    [{ viewport: PHONE, hasTouch: true }, [0, 76, 149]],
    [{ viewport: DESKTOP }, [2, 73, 147]],
  ]) {
    const { page, cost } = await firstPage(t, options);
    assert.deepEqual(cost, few.cost);
    const search = page.getByRole("searchbox", { name: "Search" });
    await page.clock.resume();
    for (const name of numbers.map(partner)) {
      await (options.hasTouch ? search.tap() : search.click());
      await search.fill(name);
      await search.press("Enter");
      const theirs = page.getByRole("article", { name });
      await theirs.nth(EACH - 1).waitFor();
      assert.equal(await page.getByRole("article").count(), EACH);
      const { y } = await theirs.first().getByRole("heading").boundingBox();
      assert.ok(y < options.viewport.height / 2, `${name}'s item needs no scrolling`);
    }
  }
});
