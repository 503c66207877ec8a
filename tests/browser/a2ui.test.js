// Controls from a real stack fit the published A2UI schemas, and work in the official renderer.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { CATALOG, faultsInEvent, faultsInMessage } from "./a2ui/schemas.js";
import { MARKUP, openStudio } from "./a2ui/studio.js";
import { button, heading, launch, openPage, sees } from "./browser.js";
import { startStack } from "./stack.js";

const EXTENSION = "https://a2ui.org/a2a-extension/a2ui/v0.9";
const MEDIA_TYPE = "application/json+a2ui";

const entryPoints = [fileURLToPath(new URL("a2ui/client.js", import.meta.url))];
const [stack, browser, bundle] = await Promise.all([
  startStack(),
  launch(),
  build({ entryPoints, bundle: true, write: false }),
]);
const api = await openStudio(stack);
after(() => Promise.all([browser.close(), stack.stop(), api.stop()]));
const [studio, ada] = await Promise.all(["studio", "ada"].map(askingForControls));

/** Gives a function that sends one part to the agent, and returns the task. */
async function askingForControls(agent) {
  const { key } = await stack.contact(agent, "A client");
  return async (part) => {
    const response = await fetch(`${stack.url}/a2a/p/${agent}/message:send`, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", "A2A-Extensions": EXTENSION },
      body: JSON.stringify({ message: { messageId: randomUUID(), role: "ROLE_USER", parts: [part] } }),
    });
    const answer = await response.json();
    assert.ok(response.ok, JSON.stringify(answer));
    assert.equal(response.headers.get("A2A-Extensions"), EXTENSION);
    return answer.task;
  };
}

const calling = (skill, given = {}) => ({ data: { skill, arguments: given } });

function validMessages(task) {
  const { data } = task.status.message.parts.find((part) => part.mediaType === MEDIA_TYPE);
  assert.deepEqual(data.flatMap(faultsInMessage), []);
  assert.equal(data[0].createSurface.catalogId, CATALOG);
  return data;
}

async function render(t, messages) {
  const page = await openPage(t, browser);
  await page.addScriptTag({ content: bundle.outputFiles[0].text });
  await page.evaluate((messages) => window.show(messages), messages);
  await page.locator(".a2ui-text").first().waitFor();
  // Text has this class until the plug-in has been over it.
  await page.locator(".no-markdown-renderer").first().waitFor({ state: "detached" });
  return page;
}

const shown = (t, task) => render(t, validMessages(task));

/** The text of each cell, row by row. */
async function rows(page) {
  const cells = async (row) => (await row.locator(".a2ui-text").allTextContents()).map((text) => text.trim());
  return Promise.all((await page.locator("a2ui-basic-row").all()).map(cells));
}

/** Clicks a button, and sends the renderer's event back. It alone must lead to the same task. */
async function act(page, label, send, task) {
  await button(page, label).click();
  const event = await (await page.waitForFunction(() => window.events.shift())).jsonValue();
  assert.deepEqual(faultsInEvent(event), []);
  const resumed = await send({ data: [event], mediaType: MEDIA_TYPE });
  assert.equal(resumed.id, task.id);
  return resumed;
}

test("the validator rejects a broken message", async () => {
  const messages = validMessages(await studio(calling("listGuests")));
  const first = (broken) => broken[2].updateComponents.components[0];
  for (const damage of [
    (broken) => delete broken[0].createSurface.catalogId,
    (broken) => Object.assign(broken[0].createSurface.theme, { primaryColor: "green" }),
    (broken) => Object.assign(broken[1], { version: "v0.8" }),
    (broken) => Object.assign(first(broken), { component: "Table" }),
    (broken) => Object.assign(first(broken), { html: "<b>" }),
    (broken) => delete first(broken).text,
  ]) {
    const broken = structuredClone(messages);
    damage(broken);
    assert.notDeepEqual(broken.flatMap(faultsInMessage), [], `${damage}`);
  }
});

test("rows are a table", async (t) => {
  const page = await shown(t, await studio(calling("listGuests")));
  await heading(page, "city").waitFor();
  const [columns, ...body] = await rows(page);
  const named = (cells) => Object.fromEntries(cells.map((cell, at) => [columns[at], cell]));
  assert.deepEqual(body.map(named), [
    { id: "1", name: "Ines", city: "Porto" },
    { id: "2", name: "Rui", city: "Lisbon" },
  ]);
});

test("a series is a chart, with its bars to scale", async (t) => {
  const page = await shown(t, await studio(calling("getSalesReport")));
  assert.deepEqual((await rows(page)).slice(0, 2), [
    ["May", `${"█".repeat(16)} 40`],
    ["June", `${"█".repeat(4)} 10`],
  ]);
});

test("markup in data shows as text", async (t) => {
  const messages = validMessages(await studio(calling("listNotes")));
  const page = await render(t, messages);
  assert.deepEqual((await rows(page)).flat(), [MARKUP[1], ...MARKUP]);
  assert.equal(await page.locator("img, a, b, strong, code, h1, li, blockquote").count(), 0);

  // The plug-in is on: the same text, sent as a body, is read as Markdown.
  messages[2].updateComponents.components.find(({ text }) => text === MARKUP[3]).variant = "body";
  await heading(await render(t, messages), "heading").waitFor();
});

test("a tie is a choice, and a click resumes the task, whose result is its details", async (t) => {
  const task = await studio({ text: "Get the report" });
  const page = await shown(t, task);
  await button(page, "Get the sales report").waitFor();
  const done = await act(page, "Get the stock report", studio, task);
  assert.equal(done.status.state, "TASK_STATE_COMPLETED");
  assert.deepEqual(await rows(await shown(t, done)), [
    ["item", "Teapot"],
    ["left", "3"],
  ]);
});

test("missing details are a form, and sending it resumes the task", async (t) => {
  const task = await studio(calling("findRoom"));
  const page = await shown(t, task);
  for (const label of ["Guest", "Seats", "Day", "Floor"]) await sees(page, new RegExp(`^${label}$`));
  await page.locator("input[type=text]").fill("Inês & Rui");
  await page.locator("input[type=number]").fill("12");
  await page.locator("input[type=date]").fill("2040-05-08");
  await page.getByRole("radio", { name: "attic" }).check();

  const done = await act(page, "Send", studio, task);
  const query = { guest: "Inês & Rui", seats: "12", day: "2040-05-08", floor: "attic" };
  assert.deepEqual(api.calls.at(-1), { path: "/rooms", query });
  await sees(await shown(t, done), "Kiln room");
});

test("a confirmation shows its why and its evidence, and has no button", async (t) => {
  const task = await studio({ text: "Cancel order 8" });
  const page = await shown(t, task);
  await heading(page, "cancelOrder").waitFor();
  assert.deepEqual(await rows(page), [["id", "8"]]);
  await sees(page, task.metadata.decision.why);
  await sees(page, "id is from “8”");
  assert.equal(await page.locator("button, input").count(), 0);
  assert.ok(api.calls.every(({ path }) => !path.endsWith("/cancel")));
});

test("a proposal's missing terms are a form, and its counter can be accepted", async (t) => {
  const task = await ada(calling("represent", { kind: "booking", terms: { date: "2040-05-08", city: "Lisbon" } }));
  const form = await shown(t, task);
  await form.locator("input[type=number]").fill("3000");

  const counter = await shown(t, await act(form, "Send", ada, task));
  assert.deepEqual(await rows(counter), [
    ["city", "Lisbon"],
    ["currency", "USD"],
    ["date", "2040-05-08"],
    ["fee", "5000 (was 3000)"],
  ]);
  await button(counter, "Withdraw").waitFor();

  const accepted = await act(counter, "Accept the counter", ada, task);
  assert.equal(accepted.status.state, "TASK_STATE_COMPLETED");
  const terms = await shown(t, accepted);
  assert.equal(Object.fromEntries(await rows(terms)).fee, "5000");
  assert.equal(await terms.getByRole("button").count(), 0);
});
