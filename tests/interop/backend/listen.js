import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

// Serves `handlerAt(url)` on a free port, and writes the URL to the file that the first argument names.
export async function listen(handlerAt) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  server.on("request", handlerAt(url));
  // Renamed into place, so that a reader never sees half a URL.
  const file = process.argv[2];
  writeFileSync(`${file}.part`, url);
  renameSync(`${file}.part`, file);
}
