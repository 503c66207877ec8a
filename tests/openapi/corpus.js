// The documents that the tests import, read without Postern's help.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

function filesIn(relative, pattern) {
  const folder = fileURLToPath(new URL(relative, import.meta.url));
  const names = readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name));
  assert.notEqual(names.length, 0);
  return names.sort().map((name) => ({ name, path: folder + name }));
}

/** Most of these come twice, as JSON and as YAML. */
export const EXAMPLES = filesIn("node_modules/@readme/oas-examples/", /^\d\.\d\/.*\.(json|yaml)$/);

/** Documents in the styles that common frameworks emit. */
export const FRAMEWORK_STYLES = filesIn("documents/", /\.yaml$/);

export function readDocument(path) {
  const text = readFileSync(path, "utf8");
  return path.endsWith(".json") ? JSON.parse(text) : parse(text);
}

export function targetOf(document, reference) {
  const steps = decodeURIComponent(reference).split("/").slice(1);
  return steps.reduce((at, step) => at[step.replaceAll("~1", "/").replaceAll("~0", "~")], document);
}

export function follow(document, value) {
  return value?.$ref ? follow(document, targetOf(document, value.$ref)) : value;
}

/** Each operation, with its path's parameters. Webhooks and callbacks are requests that the API sends, so they are left out. */
export function operationsOf(document) {
  const paths = Object.entries(document.paths ?? {}).filter(([path]) => !path.startsWith("x-"));
  return paths.flatMap(([path, reference]) => {
    const item = follow(document, reference);
    return METHODS.filter((method) => item[method]).map((method) => {
      const listed = [item, item[method]].flatMap(({ parameters = [] }) => parameters);
      const byPlace = new Map(
        listed.map((each) => follow(document, each)).map((each) => [`${each.in} ${each.name}`, each]),
      );
      return { ...item[method], method, path, parameters: [...byPlace.values()] };
    });
  });
}
