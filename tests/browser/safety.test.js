// What callers, other sites and other owners cannot do to a signed-in browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { audit, heading, launch, openPage, sees, signIn, visit } from "./browser.js";
import { serve, startStack } from "./stack.js";

const [stack, browser] = await Promise.all([startStack(), launch()]);
after(() => Promise.all([browser.close(), stack.stop()]));

const markup = (where) => `<img src=x onerror="alert(1)" data-planted><b data-planted>${where}</b>`;

async function showsAsText(page, ...places) {
  for (const where of places) await sees(page, markup(where));
  assert.equal(await page.locator("[data-planted]").count(), 0);
}

test("markup in what a caller sends shows as text", async (t) => {
  const stranger = await stack.knock("shop", markup("name"), `${markup("words")} ${"long".repeat(60)}`);
  const promoter = await stack.contact("ada", markup("contact"));
  const terms = {
    fee: 5000,
    date: "2040-05-08",
    city: "Lisbon",
    venue: markup("term"),
    rider: { a: [markup("deep")] },
  };
  const turn = { kind: "booking", terms, message: markup("message"), represents: markup("party") };
  const { sessionId } = await promoter.propose(turn);

  const page = await signIn(await openPage(t, browser), stack);
  await showsAsText(page, "name", "words", "contact", "term", "message", "party");
  await sees(page, "deep</b>");
  await audit(page, "inbox-markup");
  for (const [route, ...places] of [
    ["sessions", "name", "contact"],
    [`sessions/${sessionId}`, "contact", "term", "message", "party"],
    [`sessions/${stranger.taskId}`, "name", "words"],
    [`contacts/${(await stack.admin("agents/ada/contacts?q=planted")).items[0].id}`, "contact"],
    ["usage?agent=ada", "contact"],
    ["agents/shop", "name"],
  ]) {
    await visit(page, route);
    await showsAsText(page, ...places);
  }
  await audit(page, "agent-markup");
});

test("markup in any of the hosted page's controls shows as text", async (t) => {
  const pair = (where) => [{ label: markup(`${where} label`), value: markup(`${where} value`) }];
  const controls = [
    { type: "table", title: markup("title"), columns: [markup("column")], rows: [[markup("cell")]], more: 3 },
    { type: "chart", title: markup("title"), points: [{ label: markup("point"), value: 1 }] },
    { type: "details", fields: pair("detail") },
    { type: "choice", options: pair("option") },
    { type: "form", fields: [{ name: "append", label: markup("field"), type: "text", options: [] }] },
    {
      type: "confirmation",
      skill: markup("skill"),
      arguments: pair("argument"),
      why: markup("why"),
      evidence: pair("evidence"),
    },
  ];
  const agent = { name: markup("agent"), color: null, logo: null };
  const json = {
    agent,
    taskId: "t",
    state: "TASK_STATE_COMPLETED",
    text: "",
    surfaceId: "s",
    expiresAt: new Date(),
    controls,
  };
  const page = await openPage(t, browser);
  await page.route("**/v1/page", (route) => route.fulfill({ json }));
  await page.goto(`${stack.url}/dashboard/a2a/task#token`);
  const values = ["detail", "argument", "evidence"].flatMap((where) => [`${where} label`, `${where} value`]);
  await showsAsText(page, "agent", "column", "cell", "point", "option label", "field", "why", ...values);
});

test("both pages forbid inline script, markup from strings and framing", async () => {
  for (const path of ["/dashboard/a2a", "/dashboard/a2a/task"]) {
    const policy = (await fetch(stack.url + path)).headers.get("Content-Security-Policy");
    const rules = [
      "default-src 'none'",
      "script-src 'self'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ];
    for (const rule of rules) assert.ok(policy.split(/;\s*/).includes(rule), `${path} lacks ${rule}`);
  }
});

// Another port is the same site, so the browser sends the cookie, and it is the server that must refuse.
test("a post from another origin is refused, and changes nothing", async (t) => {
  const { taskId } = await stack.knock("shop", "Bo", "Hello");
  const { item } = await stack.admin(`sessions/${taskId}`);
  const other = await serve((_, response) => response.setHeader("Content-Type", "text/html").end("<p>Elsewhere"));
  t.after(other.stop);
  const page = await signIn(await openPage(t, browser, { refusals: /40[13]|ERR_BLOCKED/ }), stack);
  await page.goto(other.url);

  for (const [path, sent] of [
    [`/api/owner/v1/inbox/${item.id}`, { action: "approve" }],
    ["/api/a2a/debates", { topic: "Anything", participants: ["auditor"] }],
    ["/dashboard/a2a/sign-out", {}],
  ]) {
    const url = stack.url + path;
    const post = ([url, body]) =>
      void fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body }).catch(() => {});
    const [response] = await Promise.all([page.waitForResponse(url), page.evaluate(post, [url, JSON.stringify(sent)])]);
    assert.ok([401, 403].includes(response.status()), `${path} gave ${response.status()}`);
  }
  assert.deepEqual((await stack.admin(`sessions/${taskId}`)).item, item);
  await page.goto(`${stack.url}/dashboard/a2a`);
  await heading(page, "Inbox").waitFor();
});

test("one owner sees nothing of another's", async (t) => {
  const { taskId } = await stack.knock("shop", "Private caller", "Private words");
  const page = await signIn(await openPage(t, browser, { refusals: /404/ }), stack, "rui@example.com");
  await heading(page, "You have no agents yet").waitFor();
  await sees(page, "owners");
  await audit(page, "no-agents");

  await stack.addAgent("rui", 'name = "Rui"\ndescription = "A desk."\nenabled = true\nowners = ["rui@example.com"]');
  await page.reload();
  await sees(page, "All clear");
  for (const [route, text] of [
    ["sessions", "No sessions yet"],
    ["flows", "No flows yet"],
    ["calendar", "No dates are held"],
    [`sessions/${taskId}`, "Not found"],
    ["agents/shop", "Not found"],
    ["revisions/shop", "Not found"],
    [`contacts/${(await stack.admin("agents/shop/contacts?q=private")).items[0].id}`, "Not found"],
    ["usage?agent=shop", "No answers"],
    ["approvals?agent=shop", "Nothing ran"],
    ["agents", "Rui"],
  ]) {
    await visit(page, route);
    await sees(page.getByRole("main"), text);
    assert.doesNotMatch(await page.getByRole("main").textContent(), /Private|Clay|Ada/);
  }
});
