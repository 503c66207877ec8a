// The official MCP clients behind one face. Each starts from a URL alone, and calls `person` with any page to open.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { auth, Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import * as oauth from "openid-client";
import { serve } from "../../browser/stack.js";

export async function python(t, url, person) {
  const script = fileURLToPath(new URL("assistant.py", import.meta.url));
  const child = spawn(process.env.PYTHON, [script, url], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  const run = (command) => async () => {
    child.stdin.write(`${command}\n`);
    for (;;) {
      const { open, done } = JSON.parse((await lines.next()).value ?? assert.fail(`Python stopped in \`${command}\``));
      if (!open) return done;
      await person(open);
    }
  };
  const revoke = async () => assert.equal(await run("revoke")(), true);
  return { name: "Python assistant", call: run("call"), token: run("token"), refresh: run("refresh"), revoke };
}

/** With `hasDocument`, the client does not register: its id is the URL of its metadata. */
export async function typescript(t, url, person, { hasDocument = false } = {}) {
  const [name, state, kept] = ["TypeScript assistant", randomUUID(), {}];
  const home = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, home.url);
    if (pathname === "/callback") kept.answer = searchParams;
    response.end(pathname === "/client.json" ? JSON.stringify({ ...clientMetadata, ...kept.client }) : "Connected.");
  });
  t.after(home.stop);
  const redirectUrl = `${home.url}/callback`;
  const clientMetadata = { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" };
  // The SDK's `clientMetadataUrl` must be HTTPS, so a loopback one is given as an id that the client already has.
  if (hasDocument) kept.client = { client_id: `${home.url}/client.json` };

  const keep = (what) => (value) => void Object.assign(kept, { [what]: value });
  const authProvider = {
    redirectUrl,
    clientMetadata,
    state: () => state,
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    invalidateCredentials: () => keep("tokens")(undefined),
    redirectToAuthorization: (page) => person(page.href),
  };

  async function call(tool = "getOrder", args = { id: 7 }) {
    const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
    const client = new Client({ name, version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
    try {
      await client.connect(transport);
      return (await client.callTool({ name: tool, arguments: args })).structuredContent;
    } catch (error) {
      const { answer } = kept;
      if (!(error instanceof UnauthorizedError && answer)) throw error;
      kept.answer = undefined;
      assert.equal(answer.get("state"), state);
      await transport.finishAuth(answer);
      return await call(tool, args);
    } finally {
      await client.close();
    }
  }

  return {
    name,
    call,
    token: () => kept.tokens.access_token,
    refresh: async () => assert.equal(await auth(authProvider, { serverUrl: url }), "AUTHORIZED"),
    // The SDK has no revocation.
    async revoke() {
      const client = new oauth.Configuration(kept.discovery.authorizationServerMetadata, kept.client.client_id);
      oauth.allowInsecureRequests(client);
      await oauth.tokenRevocation(client, kept.tokens.refresh_token);
    },
  };
}
