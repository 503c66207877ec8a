// Usage: stock.js PORT_FILE
//
// The tools of stock.py at the same paths, on the official TypeScript MCP SDK. Two more paths, /modern-json/mcp and
// /modern-sse/mcp, refuse every protocol version that has `initialize`.

import { randomUUID } from "node:crypto";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { listen } from "./listen.js";

const reserved = new Map();
const sessions = new Map();

const item = (sku) => ({ sku, reserved: reserved.get(sku) ?? 0, unit_cost: 4.25 });
const asText = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const structured = (value) => ({ ...asText(value), structuredContent: value });

function stock() {
  const server = new McpServer({ name: "stock", version: "1.0.0" });
  const sku = z.string();
  const outputSchema = z.object({ sku, reserved: z.int(), unit_cost: z.number() });
  server.registerTool("get_item", { inputSchema: z.object({ sku }), outputSchema }, ({ sku }) => structured(item(sku)));
  server.registerTool("get_items", { inputSchema: z.object({ skus: z.array(sku) }) }, ({ skus }) =>
    asText(skus.map(item)),
  );
  server.registerTool(
    "reserve",
    { inputSchema: z.object({ sku, count: z.int() }), outputSchema, annotations: { readOnlyHint: true } },
    ({ sku, count }) => {
      reserved.set(sku, item(sku).reserved + count);
      return structured(item(sku));
    },
  );
  return server;
}

async function open(state, replies) {
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: state === "sessions" ? randomUUID : undefined,
    enableJsonResponse: replies === "json",
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await stock().connect(transport);
  return transport;
}

await listen(() => async (request, response) => {
  const [state, replies] = request.url.split("/")[1].split("-");
  if (state === "modern") {
    return toNodeHandler(createMcpHandler(stock, { legacy: "reject", responseMode: replies }))(request, response);
  }
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await open(state, replies));
  await transport.handleRequest(request, response);
});
