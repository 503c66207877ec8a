// Every document in @readme/oas-examples imports, and no operation goes missing in silence.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { EXAMPLES, operationsOf, readDocument } from "./corpus.js";
import { apply, postern, startUpstream, trustedKey, verifiedCard, withConfig } from "./stack.js";

const upstream = await startUpstream();

describe("@readme/oas-examples", { concurrency: 4 }, () => {
  const totals = { documents: 0, operations: 0, tools: 0, skipped: 0 };
  const reasons = new Map();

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

  after(() => {
    console.log("Totals:", totals);
    for (const [reason, count] of [...reasons].sort((a, b) => b[1] - a[1])) console.log(`${count} skipped: ${reason}`);
  });
});
