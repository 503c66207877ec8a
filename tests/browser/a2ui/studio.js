// An agent whose API gives a result of each shape.

import { fileURLToPath } from "node:url";
import { serve } from "../stack.js";

/** Each would change if it were read as HTML or as Markdown. */
export const MARKUP = [
  '<img src=x onerror="alert(1)"><b>bold</b>',
  "**strong** and `code`",
  "[a link](http://127.0.0.1/) ![a picture](http://127.0.0.1/x.png)",
  "# heading",
  "1. item",
  "> quote",
  "&lt;",
];

const RESULTS = {
  "/guests": [
    { id: 1, name: "Ines", city: "Porto" },
    { id: 2, name: "Rui", city: "Lisbon" },
  ],
  "/notes": MARKUP.map((note) => ({ [MARKUP[1]]: note })),
  "/sales/report": [
    { month: "May", sales: 40 },
    { month: "June", sales: 10 },
  ],
  "/stock/report": { item: "Teapot", left: 3 },
  "/rooms": { room: "Kiln room" },
};

/** Adds the agent `studio` to the stack. `calls` holds what its API has been asked. */
export async function openStudio(stack) {
  const calls = [];
  const { url, stop } = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    calls.push({ path: pathname, query: Object.fromEntries(searchParams) });
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(RESULTS[pathname] ?? {}));
  });
  await stack.addAgent(
    "studio",
    `name = "Studio"
    enabled = true
    brand = { color = "#1f6f5c", logo = "data:image/svg+xml,%3Csvg/%3E" }

    [[apis]]
    openapi = ${JSON.stringify(fileURLToPath(new URL("openapi.yaml", import.meta.url)))}
    base_url = "${url}"`,
  );
  return { calls, stop };
}
