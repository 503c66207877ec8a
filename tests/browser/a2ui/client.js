// Runs in the browser: the official renderer, with its Markdown plug-in on.
//
// @a2ui/lit 0.12.0 asks for @a2ui/markdown-it 0.2, which the registry lacked, so package.json overrides it with 0.1.2.

import { basicCatalog } from "@a2ui/lit/v0_9";
import { renderMarkdown } from "@a2ui/markdown-it";
import { MessageProcessor } from "@a2ui/web_core/v0_9";
import { setMarkdownRenderer } from "@a2ui/web_core/v0_9/basic_catalog";

setMarkdownRenderer(renderMarkdown);

window.events = [];
const processor = new MessageProcessor([basicCatalog], (action) => {
  window.events.push({ version: "v0.9", action });
});
processor.onSurfaceCreated((surface) => {
  document.body.replaceChildren(Object.assign(document.createElement("a2ui-surface"), { surface }));
});
window.show = (messages) => processor.processMessages(messages);
