// The official JavaScript A2A client, with a token that openid-client gets by client credentials.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { AgentCard, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import * as oauth from "openid-client";
import { dataOf, fetchWithKey, request, verifiedCard } from "./caller.js";
import { postern, url } from "./stack.js";

const card = await verifiedCard("shop");
// The resolver leaves a card unparsed if it also has the fields of A2A 0.3.
const { securitySchemes } = AgentCard.fromJSON(card);
const { tokenUrl, scopes } = securitySchemes.oauthClient.scheme.value.flows.flow.value;
const newContact = () => postern("key", "create", "--agent=shop", "--tier=trusted", `--name=${randomUUID()}`);

async function getToken(contact, authentication) {
  const client = new oauth.Configuration({ issuer: url, token_endpoint: tokenUrl }, contact, {}, authentication);
  oauth.allowInsecureRequests(client);
  return (await oauth.clientCredentialsGrant(client, { scope: Object.keys(scopes).join(" ") })).access_token;
}

test("the verified card has a key and two OAuth flows", () => {
  const schemes = Object.entries(securitySchemes);
  assert.deepEqual(
    schemes.map(([name, { scheme }]) => [name, scheme.value.flows?.flow.$case ?? scheme.value.scheme]),
    [
      ["bearer", "Bearer"],
      ["oauthClient", "clientCredentials"],
      ["oauthCode", "authorizationCode"],
    ],
  );
});

for (const method of [oauth.ClientSecretBasic, oauth.ClientSecretPost]) {
  test(`${method.name}: a token from the card's URL works until its key is revoked`, async () => {
    const { id, contact, key } = newContact();
    const token = await getToken(contact, method(key));
    const transports = [new JsonRpcTransportFactory({ fetchImpl: fetchWithKey(token) })];
    const shop = await new ClientFactory({ transports }).createFromAgentCard(card);
    const getOrder = () => shop.sendMessage(request([{ content: { $case: "text", value: "Get order 7" } }]));

    const task = await getOrder();
    assert.equal(task.status.state, TaskState.TASK_STATE_COMPLETED);
    assert.equal(dataOf(task.artifacts[0]).status, "shipped");

    postern("key", "revoke", id);
    await assert.rejects(getOrder(), /401|key/);
    await assert.rejects(getToken(contact, method(key)), { status: 401 });
  });
}

test("one contact's key gets no token for another", async () => {
  await assert.rejects(getToken(newContact().contact, oauth.ClientSecretBasic(newContact().key)), { status: 401 });
});
