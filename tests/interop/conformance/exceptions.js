// What Postern does not pass in MCP's conformance suite, and why. Every other check must pass.

/** The scenarios of each capability that Postern does not declare. */
export const UNDECLARED = {
  completions: /^completion-/,
  logging: /^logging-|^tools-call-with-logging$/,
  prompts: /^prompts-|^input-required-result-non-tool-request$/,
  resources: /^resources-|^sep-2164-resource-not-found$/,
};

/** Scenarios that find nothing to check, and so are not counted as passed. */
export const NOTHING_TO_CHECK = {
  "server-session-lifecycle": "Postern keeps no MCP session",
  "server-sse-polling": "Postern keeps no MCP session, and answers in JSON",
  "server-sse-multiple-streams": "Postern keeps no MCP session",
  "tasks-status-notifications": "the suite skips its only check",
};

/** Each reason, with the ids of the checks that fail or warn for it. */
const DIFFERENCES = {
  "Postern has no prompts or resources to give caching hints for": [
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
  ],
  "Postern answers in JSON, so it sends no progress notifications": ["tools-call-with-progress"],
  "before 2026-07-28 a request to the client needs a session and a stream": [
    "tools-call-sampling",
    "tools-call-elicitation",
    "elicitation-sep1034-general",
    "elicitation-sep1330-general",
  ],
  "Postern never asks a client for sampling or roots": [
    "sep-2322-sampling-incomplete",
    "sep-2322-list-roots-incomplete",
    "sep-2322-multiple-inputs-incomplete",
    "sep-2322-respect-client-capabilities",
  ],
  "the suite expects a form under the key `user_name`, and Postern chooses its own keys": [
    "sep-2322-elicitation-incomplete",
    "sep-2322-ignore-unexpected-params",
  ],
  "Postern puts one form at a time": ["tasks-mrtr-partial-fulfillment"],
  "no tool requires a capability of the client, as `answer` can follow any task": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2663-server-returns-missing-capability-when-required",
  ],
  "a task that fails is `completed` with `isError`, and none ends in a protocol error": [
    "sep-2663-tasks-get-status-failed",
  ],
  "Postern lists a plainer schema, which hosted assistants accept": [
    "json-schema-2020-12-$schema",
    "json-schema-2020-12-$defs",
    "sep-2106-composition-keywords-preserved",
    "sep-2106-conditional-keywords-preserved",
    "sep-2106-anchor-keyword-preserved",
  ],
  "no tool takes an argument from a header": [
    "sep-2243-server-no-xmcp-tool",
    "sep-2243-server-decode-base64",
    "sep-2243-server-validate-param-match",
    "sep-2243-server-reject-invalid-param-chars",
    "sep-2243-server-reject-param-mismatch",
  ],
};

export const REASONS = new Map(Object.entries(DIFFERENCES).flatMap(([why, ids]) => ids.map((id) => [id, why])));
