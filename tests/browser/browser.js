// Headless Chromium, and a person who uses it by keyboard.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { OWNER } from "./stack.js";

export const PHONE = { width: 360, height: 780 };
export const DESKTOP = { width: 1280, height: 800 };
/** Enough to cross two pages of inbox cards. */
const MAX_TABS = 350;
/** The first has the same engine and no window, and so takes a third less CPU. */
const PROGRAMS = ["chromium-headless-shell", "chromium"];

export function launch() {
  const onPath = PROGRAMS.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, `put ${PROGRAMS.join(" or ")} on the PATH, or set CHROMIUM to a browser's path`);
  // No name resolves, so the browser reaches only the loopback servers that a test starts.
  const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", onlyLoopback] });
}

/**
 * A phone with no cookies. The test `t` fails if the page throws, breaks the CSP or logs an error.
 * `refusals` matches the failed requests that the test means to cause.
 */
export async function openPage(t, browser, { refusals, viewport = PHONE, hasTouch = false, timezoneId = "UTC" } = {}) {
  const context = await browser.newContext({ viewport, hasTouch, locale: "en-GB", timezoneId });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const isMeant = message.text().startsWith("Failed to load resource") && refusals?.test(message.text());
    if (message.type() === "error" && !isMeant) faults.push(`${message.text()} (${message.location().url})`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

export async function signIn(page, stack, user = OWNER) {
  await page.goto(await stack.signInLink(user));
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

/** Goes to a console page by its address, such as `sessions/ID`, and waits until it is drawn. */
export async function visit(page, route) {
  await page.evaluate(async (hash) => {
    const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = hash;
    await changed;
  }, `#/${route}`);
  await page.locator("main:not([data-loading]) h1").waitFor();
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const heading = (scope, name) => scope.getByRole("heading", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

/** The names and values of the lists of facts in `scope`. */
export const factsIn = (scope) =>
  scope
    .locator("dt")
    .evaluateAll((names) => Object.fromEntries(names.map((name) => [name.textContent, name.nextSibling.textContent])));

/** Reaches a control with the Tab key alone. */
export async function tabTo(control) {
  const element = await control.elementHandle();
  const { keyboard } = control.page();
  for (let tabs = 0; tabs < MAX_TABS; tabs++) {
    const key = await element.evaluate((wanted) => {
      if (wanted === document.activeElement) return null;
      const isBehind = document.activeElement.compareDocumentPosition(wanted) === Node.DOCUMENT_POSITION_PRECEDING;
      return isBehind ? "Shift+Tab" : "Tab";
    });
    if (!key) return keyboard;
    await keyboard.press(key);
  }
  assert.fail(`the keyboard cannot reach ${control}`);
}

export const press = async (control, key = "Enter") => (await tabTo(control)).press(key);

export async function type(control, text) {
  const keyboard = await tabTo(control);
  await keyboard.press("ControlOrMeta+A");
  await keyboard.insertText(text);
}

/** The server does what the next POST asks, and its answer never arrives. */
export async function loseNextAnswer(page, url) {
  let isLost = false;
  await page.route(url, (call) => {
    if (isLost || call.request().method() !== "POST") return call.continue();
    isLost = true;
    return call.fetch().then(() => call.abort());
  });
}

/** Ends the wait in which an answer can be undone, and returns once it has been sent or has failed. */
export async function sendNow(page) {
  await button(page, "Send now").press("Enter");
  await page.locator("#outbox .pending.unseen").waitFor({ state: "attached" });
}

/** Checks the page as it stands, in light and dark. With SCREENSHOTS set to a folder, it saves pictures there. */
export async function audit(page, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const faults = await page.evaluate(async (colorScheme) => {
      // Only the colours differ in the dark.
      const only = colorScheme === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
      const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"], ...only });
      return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    }, colorScheme);
    assert.deepEqual(faults, [], `${name}, ${colorScheme}`);
    if (process.env.SCREENSHOTS) await photograph(page, join(process.env.SCREENSHOTS, `${name}-${colorScheme}`));
  }
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `${name} is ${overflow} px too wide`);
}

async function photograph(page, stem) {
  const before = page.viewportSize();
  const phone = before.width < PHONE.width ? before : PHONE;
  for (const [size, viewport] of Object.entries({ desktop: DESKTOP, phone })) {
    await page.setViewportSize(viewport);
    const height = await page.evaluate(() => document.documentElement.scrollHeight);
    await page.setViewportSize({ ...viewport, height });
    await page.screenshot({ path: `${stem}-${size}.png` });
  }
  await page.setViewportSize(before);
}
