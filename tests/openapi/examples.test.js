// Every document in @readme/oas-examples imports, and no operation goes missing in silence.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { apply, postern, startUpstream, trustedKey, verifiedCard, withConfig } from "./stack.js";

const EXAMPLES = fileURLToPath(new URL("node_modules/@readme/oas-examples/", import.meta.url));
const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

const files = readdirSync(EXAMPLES, { recursive: true }).filter((file) => /^\d\.\d\/.*\.(json|yaml)$/.test(file));
assert.notEqual(files.length, 0);
const upstream = await startUpstream();

function follow(document, value) {
  if (!value.$ref) return value;
  const steps = decodeURIComponent(value.$ref).split("/").slice(1);
  const target = steps.reduce((at, step) => at[step.replaceAll("~1", "/").replaceAll("~0", "~")], document);
  return follow(document, target);
}

/** Webhooks and callbacks are requests that the API sends, so they are not counted. */
function operationsOf(document) {
  return Object.entries(document.paths ?? {})
    .filter(([path]) => !path.startsWith("x-"))
    .flatMap(([, item]) => METHODS.flatMap((method) => follow(document, item)[method] ?? []));
}

describe("@readme/oas-examples", { concurrency: 4 }, () => {
  const totals = { documents: 0, operations: 0, tools: 0, skipped: 0 };
  const reasons = new Map();

  for (const [index, file] of files.sort().entries()) {
    const agent = `example-${index}`;
    test(file, () =>
      withConfig(agent, EXAMPLES + file, upstream, async (folder) => {
        const text = readFileSync(EXAMPLES + file, "utf8");
        const operations = operationsOf(file.endsWith(".json") ? JSON.parse(text) : parse(text));
        const [{ tools, skipped }] = await postern("check", folder);
        totals.documents += 1;
        totals.operations += operations.length;
        totals.tools += tools;
        totals.skipped += skipped.length;
        for (const { operation, reason } of skipped) {
          assert.ok(reason, `${operation} is skipped with no reason`);
          reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
        }
        assert.equal(tools + skipped.length, operations.length, "every operation is a tool or is skipped");

        const applied = await apply(agent, folder);
        assert.deepEqual([applied.tools, applied.skipped], [tools, skipped]);
        const { skills } = JSON.parse(await verifiedCard(agent, await trustedKey(agent)));
        // A card may not be empty, so an agent with no tools offers `words`.
        const ids = new Set(skills.map((skill) => skill.id).filter((id) => id !== "words"));
        assert.equal(ids.size, tools, "every tool is a skill on the card");

        const names = new Set([...ids, ...skipped.map((skip) => skip.operation)]);
        const lost = operations.filter(({ operationId }) => operationId && !names.has(operationId));
        assert.deepEqual(lost, []);
      }),
    );
  }

  after(() => {
    console.log("Totals:", totals);
    for (const [reason, count] of [...reasons].sort((a, b) => b[1] - a[1])) console.log(`${count} skipped: ${reason}`);
  });
});
