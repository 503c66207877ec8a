// The hosted page for one task. Its token is in the fragment, which a browser sends to no server.

/** @import { Act, Surface } from "./controls.js" */
/** @import { Live } from "../ui/live.js" */
/** @import { TaskPage } from "../wire.js" */
import { hasStatus, read, send } from "../http.js";
import { byId, fill, focus, h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { explain, hasEnded, notice } from "../ui/states.js";
import { guardTaps } from "../ui/taps.js";
import { moment } from "../ui/text.js";
import { forget } from "../ui/typed.js";
import { branded } from "./brand.js";
import { drawSurface, typedKey } from "./controls.js";
import { drawStatus, statusOf } from "./status.js";

const POLL_MS = 2000;
const DEAD_LINK = "It has expired, or was not copied whole. Ask whoever sent it for a new one.";
const MOVED_ON = "The request had moved on, so that changed nothing. This is how it stands now.";

const main = byId("main");
const token = location.hash.slice(1);
const status = h("div", { class: "stack", "aria-live": "polite" });
const [warning, controls, expiry] = [h("div", "panel"), h("div", "stack wide panel"), h("p", "hint")];
const content = h("div", "stack wide", status, warning, controls, expiry);

/** The page, or null if the link no longer works. @param {unknown} [event] @returns {Promise<TaskPage | null>} */
async function ask(event) {
  try {
    return await read(
      await send(event ? "POST" : "GET", "/api/a2a/v1/page", event, { Authorization: `Bearer ${token}` }),
    );
  } catch (error) {
    if (hasStatus(error, 401) || hasStatus(error, 404)) return null;
    throw error;
  }
}

const showBrand = redrawing(byId("brand"), branded);
const showStatus = redrawing(status, drawStatus);
const showSurface = redrawing(controls, (/** @type {Surface} */ surface) => drawSurface(surface, acting(surface)));

/** @param {TaskPage | null} page */
function show(page) {
  if (!page) return fill(content, notice("This link no longer works", DEAD_LINK));
  const { taskId, surfaceId, confirms, declines, receipt, result, steps } = page;
  showBrand(page.agent);
  byId("brand").hidden = false;
  showStatus(statusOf(page));
  showSurface({ taskId, surfaceId, controls: page.controls, confirms, declines, receipt, result, steps });
  expiry.textContent = `This link is private, and works until ${moment(page.expiresAt)}.`;
  if (hasEnded(page.state)) forget(typedKey(taskId));
}

/** @param {Surface} surface @returns {Act} */
const acting =
  ({ taskId, surfaceId }) =>
  async (name, sourceComponentId, context = {}) => {
    const action = { name, surfaceId, sourceComponentId, timestamp: new Date().toISOString(), context };
    fill(warning);
    try {
      const page = await ask({ version: "v0.9", action });
      // A poll may have drawn the next question already, with this answer in its box.
      for (const form of controls.querySelectorAll("form")) HTMLFormElement.prototype.reset.call(form);
      forget(typedKey(taskId));
      task.set(page);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const page = await ask();
      if (page?.surfaceId === surfaceId) throw error;
      task.set(page);
      fill(warning, h("p", { class: "note wait", role: "alert" }, MOVED_ON));
    }
    focus(main.querySelector("h1"));
  };

/** @type {Live<TaskPage | null>} */
let task;

guardTaps();
addEventListener("hashchange", () => location.reload());
try {
  const isFinal = (/** @type {TaskPage | null} */ page) => !page || hasEnded(page.state);
  task = await live({ load: () => ask(), show, everyMs: POLL_MS, signal: null, isFinal });
  warning.before(task.trouble);
  fill(main, content);
} catch (error) {
  const again = button("Try again", () => location.reload(), "primary");
  fill(main, notice("This page did not load", explain(error), again));
}
