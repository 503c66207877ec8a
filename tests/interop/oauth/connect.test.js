// A person gives an official MCP client an agent's URL, and consents in Chromium.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import Provider from "oidc-provider";
import { audit, button, DESKTOP, factsIn, launch, openPage, PHONE } from "../../browser/browser.js";
import { serve } from "../../browser/stack.js";
import { newKey, postern, url } from "../js/stack.js";
import { python, typescript } from "./assistants.js";

const SHOP = `${url}/mcp/p/shop`;
const IS_REMAPPED = process.env.STACK_FLAGS === "--remap-headers";

const browser = await launch();
after(() => browser.close());

/** Starts a client whose person does `consent` on the page, once. `facts` is then what the page told them. */
async function start(t, client, mcpUrl, consent, { viewport = PHONE, ...options } = {}) {
  async function person(address) {
    if (assistant.facts) throw new Error("asked to consent again");
    await page.goto(address);
    const redirect = new URL(page.url()).searchParams.get("redirect_uri");
    assistant.facts = await factsIn(page);
    assert.ok(assistant.facts["The app"].startsWith(assistant.name));
    assert.ok(assistant.facts["You return to"].startsWith(redirect));
    await consent(page);
    await page.waitForURL(({ href }) => href.startsWith(new URL(redirect).origin));
  }
  const assistant = await client(t, mcpUrl, person, options);
  // Chromium asks each site for an icon, by when the Python client has closed its port.
  const page = await openPage(t, browser, { viewport, refusals: /404|ERR_CONNECTION_REFUSED/ });
  return assistant;
}

const enter = (secret) => async (page) => {
  await page.getByLabel("Invitation code or key").fill(secret);
  await button(page, "Connect").click();
};

const invite = () => postern("contact", "invite", "--agent=shop", "--tier=trusted", `--name=${randomUUID()}`).code;

function ping(mcpUrl, token) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
  return fetch(mcpUrl, { method: "POST", headers: token ? { Authorization: `Bearer ${token}` } : {}, body });
}

async function callsRefreshesAndRevokes(assistant, mcpUrl) {
  assert.equal((await assistant.call()).result.status, "shipped");
  const first = await assistant.token();

  await assistant.refresh();
  const second = await assistant.token();
  assert.notEqual(second, first);
  assert.equal((await assistant.call()).result.status, "shipped");
  assert.equal((await ping(mcpUrl, second)).status, 200);

  await assistant.revoke();
  for (const token of [first, second]) assert.equal((await ping(mcpUrl, token)).status, 401);
}

/** Adds the agent `team`, whose callers sign in at oidc-provider. Its sample pages take any name and password. */
async function addTeam(t) {
  const issuer = await serve((request, response) => handle(request, response));
  t.after(issuer.stop);
  const client = { client_id: "postern", token_endpoint_auth_method: "none", redirect_uris: [`${url}/oauth/callback`] };
  const handle = new Provider(issuer.url, { clients: [client] }).callback();

  const folder = mkdtempSync(join(tmpdir(), "postern-team-"));
  t.after(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "agents"));
  cpSync(new URL("../../../examples/agents/shop/orders.yaml", import.meta.url), join(folder, "agents/orders.yaml"));
  const config = `
    name = "Team"
    description = "Looks up orders for the staff."
    enabled = true
    tiers.trusted = { mode = "auto", tools = ["getOrder"] }
    apis = [{ openapi = "orders.yaml", base_url = "${url}/sample" }]
    issuers = [{ url = "${issuer.url}", audience = "team", client_id = "postern", tier = "trusted" }]`;
  writeFileSync(join(folder, "agents/team.toml"), config);
  postern("apply", folder);
  return new URL(issuer.url);
}

test(`a call with no token gets 401, ${IS_REMAPPED ? "and no" : "with a"} pointer to the metadata`, async () => {
  const { status, headers } = await ping(SHOP);
  assert.equal(status, 401);
  if (IS_REMAPPED) assert.equal(headers.get("WWW-Authenticate"), null);
  else assert.match(headers.get("WWW-Authenticate"), /resource_metadata=/);
});

for (const [client, way, mcpUrl, viewport] of [
  [python, "an invitation", SHOP, PHONE],
  [python, "a key", `${SHOP}/`, DESKTOP],
  [typescript, "a key", SHOP, DESKTOP],
  [typescript, "an invitation", `${SHOP}/`, PHONE],
]) {
  test(`${client.name} connects to ${mcpUrl.slice(url.length)} by ${way}, refreshes and revokes`, async (t) => {
    const secret = way === "a key" ? newKey("shop", "--tier=trusted") : invite();
    await callsRefreshesAndRevokes(await start(t, client, mcpUrl, enter(secret), { viewport }), mcpUrl);
  });
}

test("a client with a metadata document does not register, and the page says where that is", async (t) => {
  const assistant = await start(t, typescript, SHOP, enter(invite()), { hasDocument: true });

  await callsRefreshesAndRevokes(assistant, SHOP);
  assert.match(assistant.facts["The app"], /as described at 127\.0\.0\.1:\d+$/);
});

test("a client whose grant the owner ends goes back to its person", async (t) => {
  const assistant = await start(t, typescript, SHOP, enter(invite()));
  await assistant.call();

  const { id } = postern("grant", "list", "--agent=shop").find(({ id }) => assistant.token().includes(id));
  postern("grant", "end", id);
  await assert.rejects(assistant.call(), /asked to consent again/);
});

test("a stranger who knocks is connected as unknown, and gets answers once the owner approves", async (t) => {
  const name = randomUUID();
  const assistant = await start(t, typescript, SHOP, async (page) => {
    await page.getByLabel("Your name").fill(name);
    await page.getByLabel("What you need").fill("Where is my mug?");
    await button(page, "Ask the owner").click();
  });

  await assert.rejects(assistant.call(), /no such tool/);
  const early = await assistant.call("ask", { message: "Get order 7" });
  assert.deepEqual([early.waitingFor, early.result], ["owner", undefined]);
  const contact = postern("contact", "list", "--agent=shop").find((contact) => contact.name === name);
  assert.equal(contact.tier, "unknown");

  const knock = postern("inbox", "list").find(({ kind }) => kind === "approval");
  postern("inbox", "approve", knock.id, "--tier=trusted");
  await callsRefreshesAndRevokes(assistant, SHOP);
});

test("a member of staff signs in at the team's issuer", async (t) => {
  const [issuer, team] = [await addTeam(t), `${url}/mcp/p/team`];
  const assistant = await start(t, typescript, team, async (page) => {
    // The issuer's sample pages ask for a web font.
    await page.route(/^https:/, (route) => route.fulfill({ contentType: "text/css" }));
    await audit(page, "consent-sign-in");
    await button(page, `Sign in at ${issuer.host}`).click();
    await page.locator("[name=login]").fill("mara");
    await page.locator("[name=password]").fill("any");
    await button(page, "Sign-in").click();
    await button(page, "Continue").click();
  });

  await callsRefreshesAndRevokes(assistant, team);
  const contacts = postern("contact", "list", "--agent=team");
  assert.deepEqual(
    contacts.map(({ name, tier }) => [name, tier]),
    [["mara", "trusted"]],
  );
});
