// The A2UI 0.9 schemas, as @a2ui/web_core publishes them.

import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

// The package does not export them, so they are found beside its entry point.
const read = (name) => JSON.parse(readFileSync(new URL(`schemas/${name}`, import.meta.resolve("@a2ui/web_core/v0_9"))));

const ajv = addFormats(new Ajv({ strict: false }));
const catalog = read("catalogs/basic/catalog.json");
// The message schema refers to whichever catalog is in use by this address.
ajv.addSchema([read("common_types.json"), { ...catalog, $id: "https://a2ui.org/specification/v0_9/catalog.json" }]);

function faultsBy(name) {
  const isValid = ajv.compile(read(name));
  return (message) => (isValid(message) ? [] : isValid.errors);
}

export const CATALOG = catalog.catalogId;
export const faultsInMessage = faultsBy("server_to_client.json");
export const faultsInEvent = faultsBy("client_to_server.json");
