// A caller built on the official JavaScript SDK.

import { randomUUID } from "node:crypto";
import { Role, verifyAgentCardSignature } from "@a2a-js/sdk";
import {
  ClientFactory,
  createAuthenticatingFetchWithRetry,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
} from "@a2a-js/sdk/client";
import { createRemoteJWKSet } from "jose";
import { agentUrl, jwksUrl, newKey } from "./stack.js";

export const jwks = createRemoteJWKSet(jwksUrl);
export const verifyCard = verifyAgentCardSignature((kid) => jwks({ alg: "ES256", kid }));

export function fetchWithKey(key, fetchImpl = fetch) {
  return createAuthenticatingFetchWithRetry(fetchImpl, {
    headers: async () => ({ Authorization: `Bearer ${key}` }),
    shouldRetryWithHeaders: async () => undefined,
  });
}

export async function verifiedCard(agent, fetchImpl) {
  const card = await new DefaultAgentCardResolver({ fetchImpl }).resolve(agentUrl(agent));
  await verifyCard(card);
  return card;
}

export async function connect(agent, { Transport = JsonRpcTransportFactory, tier = "known", fetchImpl } = {}) {
  const transports = [new Transport({ fetchImpl: fetchWithKey(newKey(agent, "--tier", tier), fetchImpl) })];
  return new ClientFactory({ transports }).createFromAgentCard(await verifiedCard(agent));
}

export function request(parts, taskId) {
  return { message: { messageId: randomUUID(), role: Role.ROLE_USER, taskId, parts } };
}

export function represent(client, args, taskId) {
  const part = { content: { $case: "data", value: { skill: "represent", arguments: args } } };
  return client.sendMessage(request([part], taskId));
}

export function booking(fee, date) {
  return { represents: { name: "Tagus Festival" }, kind: "booking", terms: { fee, date, city: "Lisbon" } };
}

export function dataOf(messageOrArtifact) {
  return messageOrArtifact.parts.find((part) => part.content.$case === "data").content.value;
}
