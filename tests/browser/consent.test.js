// The consent page by itself. ../interop/oauth has the official MCP clients go through it.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import { audit, button, factsIn, heading, launch, openPage, press, type } from "./browser.js";
import { serve, startStack } from "./stack.js";

const [stack, browser, app] = await Promise.all([startStack(), launch(), serve((_, response) => response.end("Back"))]);
after(() => Promise.all([browser.close(), stack.stop(), app.stop()]));
const CALLBACK = `${app.url}/callback`;

/** Registers a client, and opens its request for consent on a phone. `asked` overrides the request's parameters. */
async function ask(t, { name = "Mara's assistant", redirect = CALLBACK, refusals, ...asked } = {}) {
  const registered = await fetch(`${stack.url}/oauth/register`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ client_name: name, redirect_uris: [redirect] }),
  });
  const query = new URLSearchParams({
    client_id: (await registered.json()).client_id,
    redirect_uri: redirect,
    response_type: "code",
    code_challenge: createHash("sha256").update("verifier").digest("base64url"),
    code_challenge_method: "S256",
    resource: `${stack.url}/mcp/p/shop`,
    state: "mine",
    ...asked,
  });
  const page = await openPage(t, browser, { refusals });
  await page.goto(`${stack.url}/oauth/authorize?${query}`);
  return page;
}

async function answerIn(page) {
  await page.waitForURL(`${CALLBACK}?*`);
  return Object.fromEntries(new URL(page.url()).searchParams);
}

test("the page names the client and its redirect, and takes a key by keyboard after a wrong one", async (t) => {
  const page = await ask(t, { refusals: /400/ });
  await heading(page, "Connect Mara's assistant to Clay & Co orders?").waitFor();
  assert.deepEqual(await factsIn(page), {
    "The app": "Mara's assistant, by its own account",
    "You return to": `${CALLBACK}That is a program on this device.`,
  });
  await audit(page, "consent");

  const secret = page.getByLabel("Invitation code or key");
  await type(secret, "0000-0000-0000-0000-0000");
  await press(secret);
  assert.match(await page.getByRole("alert").textContent(), /does not work here/);
  await audit(page, "consent-refused");

  await type(secret, (await stack.contact("shop", "Mara")).key);
  await press(secret);
  const { code, ...rest } = await answerIn(page);
  assert.ok(code);
  assert.deepEqual(rest, { state: "mine", iss: stack.url });
});

test("Cancel sends the person back with no code", async (t) => {
  const page = await ask(t);
  await press(button(page, "Cancel"));
  assert.deepEqual(await answerIn(page), { error: "access_denied", state: "mine", iss: stack.url });
});

test("a hostile name and state stay text", async (t) => {
  const name = `</bdi>"><img src=x onerror=alert(1)><script>f()</script>`;
  const page = await ask(t, { name: `\u202e${name}`, state: name });

  assert.equal((await factsIn(page))["The app"], `${name}, by its own account`);
  assert.equal(await page.locator("img, script").count(), 0);
  await audit(page, "consent-hostile");
  await press(button(page, "Cancel"));
  assert.equal((await answerIn(page)).state, name);
});

test("a long name and redirect fit a phone, with the whole host shown", async (t) => {
  const origin = `https://${"w".repeat(60)}.${"w".repeat(60)}.example`;
  const page = await ask(t, { name: "W".repeat(200), redirect: `${origin}/${"w".repeat(300)}` });

  assert.equal(await page.locator("dd strong").innerText(), origin);
  await audit(page, "consent-long");
});

test("a redirect that the client did not register is a dead end", async (t) => {
  const page = await ask(t, { redirect_uri: `${app.url}/elsewhere`, refusals: /400/ });

  await heading(page, "Your app cannot connect").waitFor();
  assert.equal(await page.locator("form, a").count(), 0);
  await audit(page, "consent-dead-end");
});
