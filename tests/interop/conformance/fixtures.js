// The tools that MCP's conformance suite calls by name, on the official TypeScript MCP SDK.

import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==";

const text = (text) => ({ type: "text", text });
const image = { type: "image", data: PNG, mimeType: "image/png" };
const resource = {
  type: "resource",
  resource: { uri: "test://embedded-resource", mimeType: "text/plain", text: "This is an embedded resource content." },
};

const RESULTS = {
  test_simple_text: { content: [text("This is a simple text response for testing.")] },
  test_image_content: { content: [image] },
  test_audio_content: { content: [{ type: "audio", data: WAV, mimeType: "audio/wav" }] },
  test_embedded_resource: { content: [resource] },
  test_multiple_content_types: { content: [text("Multiple content types test:"), image, resource] },
  test_error_handling: { content: [text("This tool intentionally returns an error for testing")], isError: true },
  test_tool_with_progress: { content: [text("Done.")] },
  test_logging_tool: { content: [text("Done.")] },
};
// The suite calls those named `test_` with no arguments, so Postern asks for each in a form.
const GREETERS = [
  "greet",
  "test_input_required_result_elicitation",
  "test_input_required_result_tampered_state",
  "test_streaming_elicitation",
];
const string = { type: "string" };
const SCHEMA = fromJsonSchema({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { $anchor: "addressDef", type: "object", properties: { street: string, city: string } } },
  properties: { address: { $ref: "#/$defs/address" }, contactMethod: string, phone: string, email: string },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { properties: { contactMethod: { const: "phone" } }, required: ["contactMethod"] },
  // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
  then: { required: ["phone"] },
  else: { required: ["email"] },
  additionalProperties: false,
});

function fixtures() {
  const server = new McpServer({ name: "fixtures", version: "1.0.0" });
  const add = (name, inputs, run) =>
    server.registerTool(name, { description: `The fixture ${name}.`, inputSchema: z.object(inputs) }, run);
  for (const [name, result] of Object.entries(RESULTS)) add(name, {}, () => result);
  for (const tool of GREETERS) add(tool, { name: z.string() }, ({ name }) => ({ content: [text(`Hello, ${name}!`)] }));
  add("test_input_required_result_request_state", { ok: z.boolean() }, () => ({ content: [text("state-ok")] }));
  add("test_pick_color", { color: z.string() }, ({ color }) => ({ content: [text(color)] }));
  add("delete_file", { filename: z.string() }, ({ filename }) => ({ content: [text(`Deleted ${filename}.`)] }));
  server.registerTool("json_schema_2020_12_tool", { description: "Has a schema.", inputSchema: SCHEMA }, () => ({}));
  return server;
}

export const serveFixtures = toNodeHandler(createMcpHandler(fixtures));
