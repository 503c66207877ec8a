// Every document in @readme/oas-examples imports, and no operation goes missing in silence.

import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import { EXAMPLES, operationsOf, readDocument } from "./corpus.js";
import { apply, cardText, postern, startUpstream, trustedKey, verifiedCard, withConfig } from "./stack.js";

/** The share of the corpus's operations that must become tools. */
const MINIMUM_SHARE = 0.99;
const TO_SPLIT = ["2.0/json/petstore.json", "3.0/json/schema-circular.json", "3.1/json/train-travel.json"];

const totals = { documents: 0, operations: 0, tools: 0, skipped: 0 };
const reasons = new Map();
const upstream = await startUpstream();

describe("@readme/oas-examples", { concurrency: 4 }, () => {
  for (const [index, { name, path }] of EXAMPLES.entries()) {
    const agent = `example-${index}`;
    test(name, () =>
      withConfig(agent, path, upstream, async (folder) => {
        const operations = operationsOf(readDocument(path));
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
});

test("enough of the corpus is imported", () => {
  console.log("Totals:", totals);
  for (const [reason, count] of [...reasons].sort((a, b) => b[1] - a[1])) console.log(`${count} skipped: ${reason}`);
  assert.ok(totals.tools >= MINIMUM_SHARE * totals.operations, `${totals.tools} of ${totals.operations} are tools`);
});

/** Rewrites the document in `folder`, so that what it refers to is in a file of its own. */
async function split(folder, path) {
  const { components, definitions, ...rest } = readDocument(path);
  const whole = JSON.stringify(rest);
  const main = whole.replaceAll(/"\$ref":"(#\/(components|definitions)\/)/g, '"$$ref":"parts/shared.json$1');
  assert.notEqual(main, whole);
  await mkdir(join(folder, "agents/parts"));
  await writeFile(join(folder, "agents/parts/shared.json"), JSON.stringify({ components, definitions }));
  await writeFile(join(folder, "agents", basename(path)), main);
}

describe("a document gives the same schemas when it is split into files", () => {
  async function schemasOf(agent, folder) {
    await apply(agent, folder);
    const { capabilities } = JSON.parse(await cardText(agent, await trustedKey(agent)));
    return capabilities.extensions.find(({ uri }) => uri === "urn:postern:input-schemas:1").params;
  }

  for (const [index, name] of TO_SPLIT.entries()) {
    const [agent, { path }] = [`split-${index}`, EXAMPLES.find((example) => example.name === name)];
    test(name, () =>
      withConfig(agent, path, upstream, async (folder) => {
        const whole = await schemasOf(agent, folder);
        await split(folder, path);
        assert.deepEqual(await schemasOf(agent, folder), whole);
      }),
    );
  }
});
