// The hosted page for one task. Its token is in the fragment, which a browser sends to no server.

/** @import { Act } from "./controls.js" */
/** @import { Brand, RunStep, TaskPage } from "../wire.js" */
import { hasStatus, poll, read, send } from "../http.js";
import { byId, fill, focus, h } from "../ui/dom.js";
import { redrawing } from "../ui/live.js";
import { button } from "../ui/forms.js";
import { explain, hasEnded, notice } from "../ui/states.js";
import { guardTaps } from "../ui/taps.js";
import { label, moment, prose } from "../ui/text.js";
import { branded } from "./brand.js";
import { drawControl } from "./controls.js";

const POLL_MS = 2000;
/** @type {Record<string, string>} */
const TITLES = {
  caller: "Over to you",
  owner: "Waiting for the team",
  confirmation: "This needs confirming",
  TASK_STATE_COMPLETED: "All done",
  TASK_STATE_FAILED: "That did not work",
  TASK_STATE_REJECTED: "This was turned down",
  TASK_STATE_CANCELED: "This was canceled",
};

const main = byId("main");
const token = location.hash.slice(1);
const status = h("div", { class: "stack", "aria-live": "polite" });
const [warning, controls, expiry] = [h("div", "panel"), h("div", "stack wide panel"), h("p", "hint")];

/** @param {unknown} [event] @returns {Promise<TaskPage>} */
const ask = async (event) =>
  read(await send(event ? "POST" : "GET", "/api/a2a/v1/page", event, { Authorization: `Bearer ${token}` }));

/** @param {RunStep} step */
const progress = ({ id, status }) =>
  h(
    "li",
    { class: status, "aria-current": status === "current" && "step" },
    label(id),
    h("span", "unseen", `: ${status}`),
  );

const showBrand = redrawing(byId("brand"), (/** @type {Brand} */ brand) => branded(brand));

const showStatus = redrawing(status, (/** @type {TaskPage} */ { state, waitingFor, text, steps }) => {
  return [
    steps && h("ol", { class: "progress", "aria-label": "Steps" }, steps.map(progress)),
    h("h1", {}, TITLES[waitingFor ?? state] ?? "Working on it"),
    text && h("p", "said", prose(text)),
  ];
});

const showControls = redrawing(controls, (/** @type {Pick<TaskPage, "surfaceId" | "confirms" | "controls">} */ page) =>
  page.controls.map((control) =>
    h("div", "card stack", drawControl(control, page.confirms, acting(page.surfaceId, control.type))),
  ),
);

const boxes = () => /** @type {HTMLInputElement[]} */ ([...controls.querySelectorAll("input, select")]);

/** Counts the actions that have ended, so that a slow poll cannot put back an older state. */
let actions = 0;

/** Returns whether more may happen. @param {TaskPage} page */
function show(page) {
  showBrand(page.agent);
  byId("brand").hidden = false;
  showStatus(page);
  showControls({ surfaceId: page.surfaceId, confirms: page.confirms, controls: page.controls });
  expiry.textContent = `This link is private, and works until ${moment(page.expiresAt)}.`;
  return !hasEnded(page.state);
}

/** The same, for a change that came from elsewhere: what is being typed stays. @param {TaskPage} page */
function showAroundTyping(page) {
  const [before, active] = [boxes(), document.activeElement];
  const goesOn = show(page);
  for (const box of boxes()) {
    const old = before.find(({ name }) => name === box.name);
    if (!old || old === box) continue;
    box.value = old.value;
    box.dispatchEvent(new Event("input"));
    if (old === active) box.focus();
  }
  return goesOn;
}

function showExpired() {
  fill(
    main,
    notice("This link no longer works", "It has expired, or was not copied whole. Ask whoever sent it for a new one."),
  );
  return false;
}

/** @param {string} surfaceId @param {string} sourceComponentId @returns {Act} */
const acting = (surfaceId, sourceComponentId) => async (name, context) => {
  const action = { name, surfaceId, sourceComponentId, timestamp: new Date().toISOString(), context };
  fill(warning);
  try {
    show(await ask({ version: "v0.9", action }));
  } catch (error) {
    if (isDeadLink(error)) return void showExpired();
    if (!hasStatus(error, 409)) throw error;
    const page = await ask();
    if (page.surfaceId === surfaceId) throw error;
    showAroundTyping(page);
    fill(
      warning,
      h(
        "p",
        { class: "note wait", role: "alert" },
        "The task had moved on, so that changed nothing. This is how it stands now.",
      ),
    );
  } finally {
    actions += 1;
  }
  focus(main.querySelector("h1"));
};

/** @param {unknown} error */
function isDeadLink(error) {
  return hasStatus(error, 401) || hasStatus(error, 404);
}

async function look() {
  const before = actions;
  try {
    const page = await ask();
    return actions !== before || showAroundTyping(page);
  } catch (error) {
    return !isDeadLink(error) || showExpired();
  }
}

guardTaps();
addEventListener("hashchange", () => location.reload());
try {
  if (show(await ask())) poll(POLL_MS, null, look);
  fill(main, status, warning, controls, expiry);
} catch (error) {
  if (isDeadLink(error)) showExpired();
  else
    fill(
      main,
      notice(
        "This page did not load",
        explain(error),
        button("Try again", () => location.reload(), "primary"),
      ),
    );
}
