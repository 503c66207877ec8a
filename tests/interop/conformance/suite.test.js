// The server scenarios of MCP's official conformance suite, at each protocol version that Postern speaks.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { NOTHING_TO_CHECK, REASONS, UNDECLARED } from "./exceptions.js";
import { startGateway } from "./gateway.js";

const SUITE = fileURLToPath(new URL("../node_modules/.bin/conformance", import.meta.url));
// The suite has no list of requirements for the oldest. `count` shows up a run that stopped early.
const VERSIONS = [
  { version: "2025-06-18", flags: ["--suite=all", "--spec-version=2025-06-18"], count: 27 },
  { version: "2025-11-25", flags: ["--requirements=2025-11-25"], count: 33 },
  { version: "2026-07-28", flags: ["--requirements=2026-07-28"], count: 50 },
];

/** Gives each scenario's name and checks. The suite's exit code is of no use, as it leaves out the extensions. */
async function runSuite(url, flags) {
  const folder = await mkdtemp(join(tmpdir(), "postern-conformance-"));
  const command = [SUITE, "server", `--url=${url}`, `--output-dir=${folder}`, ...flags];
  await once(spawn(process.execPath, command, { stdio: ["ignore", "ignore", "inherit"] }), "exit");
  const read = async (name) => ({
    scenario: name.match(/^server-(.+)-\d{4}-\d\d-\d\dT/)[1],
    checks: JSON.parse(await readFile(join(folder, name, "checks.json"))),
  });
  const results = await Promise.all((await readdir(folder)).map(read));
  await rm(folder, { recursive: true });
  return results;
}

async function capabilitiesOf(url) {
  const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const capabilities = client.getServerCapabilities();
  await client.close();
  return capabilities;
}

const isUnmet = ({ status }) => status === "FAILURE" || status === "WARNING";

function judge(t, scenario, checks) {
  const [capability] = Object.entries(UNDECLARED).find(([, names]) => names.test(scenario)) ?? [];
  if (capability) return t.skip(`Postern does not declare \`${capability}\``);
  const hasVerdict = checks.some(({ status }) => status === "SUCCESS" || status === "FAILURE");
  if (!hasVerdict) return t.skip(NOTHING_TO_CHECK[scenario] ?? assert.fail("the scenario checked nothing"));

  const unmet = checks.filter(isUnmet);
  const faults = unmet.filter(({ id }) => !REASONS.has(id)).map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
  assert.deepEqual(faults, []);
  if (unmet.length > 0) t.skip([...new Set(unmet.map(({ id }) => REASONS.get(id)))].join("; "));
}

const gateway = await startGateway();
const [capabilities, ...runs] = await Promise.all([
  capabilitiesOf(gateway.url),
  ...VERSIONS.map(({ flags }) => runSuite(gateway.url, flags)),
]).finally(gateway.stop);

test("Postern declares only tools and the tasks extension", () => {
  assert.deepEqual(capabilities, { tools: {}, extensions: { "io.modelcontextprotocol/tasks": {} } });
});

for (const [index, { version, count }] of VERSIONS.entries()) {
  test(`${version}: the suite runs all ${count} scenarios`, () => assert.equal(runs[index].length, count));
  for (const { scenario, checks } of runs[index]) test(`${version}: ${scenario}`, (t) => judge(t, scenario, checks));
}

test("each check that has an exception still needs it", () => {
  const unmet = runs.flat().flatMap(({ checks }) => checks.filter(isUnmet).map(({ id }) => id));
  const stale = [...REASONS.keys()].filter((id) => !unmet.includes(id));
  assert.deepEqual(stale, []);
});
