// The console's frame: who is signed in, and which page the address names.

import { place, readAddress, remember } from "./console/address.js";
import { all, owner } from "./console/api.js";
import { resume, sendNow } from "./console/outbox.js";
import { toast } from "./console/page.js";
import { showTray } from "./console/tray.js";
/** @import { Child } from "./ui/dom.js" */
/** @import { Context } from "./console/page.js" */
/** @import { AgentSummary, Me } from "./wire.js" */
import { base, hasStatus, send } from "./http.js";
import { byId, fill, focus, h } from "./ui/dom.js";
import { button } from "./ui/forms.js";
import { explain, notice } from "./ui/states.js";
import { guardTaps } from "./ui/taps.js";
import { updateAges } from "./ui/text.js";

/** Each page's module, by its name with a `/` for each id that follows. */
const PAGES = new Map(
  Object.entries({
    inbox: () => import("./pages/inbox.js"),
    calendar: () => import("./pages/calendar.js"),
    sessions: () => import("./pages/sessions.js"),
    "sessions/": () => import("./pages/session.js"),
    agents: () => import("./pages/agents.js"),
    "agents/": () => import("./pages/agent.js"),
    "contacts/": () => import("./pages/contact.js"),
    "bar/": () => import("./pages/bar.js"),
    "revisions/": () => import("./pages/revisions.js"),
    usage: () => import("./pages/usage.js"),
    approvals: () => import("./pages/approvals.js"),
    proposals: () => import("./pages/proposals.js"),
    "proposals/": () => import("./pages/proposal.js"),
    try: () => import("./pages/try.js"),
    flows: () => import("./pages/flows.js"),
    "flows/": () => import("./pages/flow.js"),
    "flows//": () => import("./pages/flow.js"),
    auction: () => import("./pages/auctions.js"),
    "auction/": () => import("./pages/auction.js"),
    delegations: () => import("./pages/delegations.js"),
    "delegations/": () => import("./pages/delegation.js"),
    debate: () => import("./pages/debates.js"),
    "debate/": () => import("./pages/debate.js"),
  }),
);
const NEED_NO_AGENT = ["proposals", "auction", "delegations", "debate"];
const OF_AGENTS = ["contacts", "bar", "revisions"];
const AGES_MS = 30_000;
const WANTED = "postern.wanted";
const SUBJECT = "postern.subject";
const SIGN_IN_FAULTS = new Map([
  ["refused", "It was refused, took too long, or began in another browser."],
  ["failed", "The sign-in service gave no usable answer. If it happens again, tell whoever runs this deployment."],
]);

const main = byId("main");
let visit = new AbortController();
/** The person and their agents, as JSON, when the page was drawn. */
let drawnFor = "";
/** Whose answers the outbox holds. */
let answering = "";

/** @param {string} wanted */
const linksTo = (wanted) => [...main.querySelectorAll("a")].filter(({ href }) => href === wanted);

/** @param {Child} content */
function show(content) {
  fill(main, content).removeAttribute("data-loading");
  const heading = main.querySelector("h1");
  document.title = `${heading?.textContent} · Postern`;
  scrollTo(0, place().scroll ?? 0);
  const [href = "", nth = 0] = place().followed ?? [];
  const followed = linksTo(href).at(nth);
  followed?.focus({ preventScroll: true });
  if (document.activeElement !== followed) focus(heading, { preventScroll: true });
}

/** @param {string} name */
function markCurrent(name) {
  const hash = `#/${OF_AGENTS.includes(name) ? "agents" : name}`;
  for (const link of byId("nav").querySelectorAll("a")) link.ariaCurrent = link.hash === hash ? "page" : null;
  byId("open-more").classList.toggle("current", byId("more").querySelector("[aria-current]") !== null);
  if (byId("more").matches(":popover-open")) byId("more").hidePopover();
}

const toInbox = () => h("a", { class: "button", href: "#/inbox" }, "Go to the inbox");
/** @param {string} text */
const toSignIn = (text) => h("a", { class: "button primary", href: `${base}/dashboard/a2a/sign-in` }, text);

/** @returns {Promise<{me: Me, agents: AgentSummary[]}>} */
async function person() {
  const [me, records] = await Promise.all([owner("GET", "me"), all("agents")]);
  // One person must not be shown what another has typed, even if a late answer stored it after they signed out.
  if (sessionStorage.getItem(SUBJECT) !== me.subject) sessionStorage.clear();
  sessionStorage.setItem(SUBJECT, me.subject);
  if (answering && answering !== me.subject) fill(main);
  if (answering !== me.subject) resume();
  answering = me.subject;
  return { me, agents: records.map(({ id, name, enabled }) => ({ id, name, enabled })) };
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  const { name, ids, query } = readAddress();
  if (name === "sign-in") {
    byId("nav").hidden = true;
    return notice("You were not signed in", SIGN_IN_FAULTS.get(ids[0]) ?? "", toSignIn("Sign in again"));
  }
  markCurrent(name);
  const { me, agents } = await person();
  signal.throwIfAborted();
  drawnFor = JSON.stringify({ me, agents });
  byId("who").textContent = me.email ?? me.subject;
  byId("nav").hidden = false;

  const load = PAGES.get(name + "/".repeat(ids.filter(Boolean).length));
  if (!load) return notice("No such page", "The address may be mistyped.", toInbox());
  if (agents.length === 0 && !NEED_NO_AGENT.includes(name)) {
    const help = `Add \`${me.email ?? me.subject}\` to \`owners\` in an agent's file, and apply it. Proposals, auctions and debates need no agent.`;
    return notice("You have no agents yet", help, button("Look again", route));
  }
  /** @type {Context} */
  const context = { me, agents, id: ids[0] ?? "", ids, query, signal };
  return (await load()).render(context);
}

/** Ends the page's loads, and cancels any question that it was asking. */
function leave() {
  visit.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

async function route() {
  leave();
  visit = new AbortController();
  const { signal } = visit;
  main.setAttribute("data-loading", "");
  const content = await draw(signal).catch((error) => {
    if (hasStatus(error, 404) || hasStatus(error, 403)) {
      return notice("Not found", "It may have expired, or belong to someone else.", toInbox());
    }
    // A browser remembers that a module failed to load, so only a reload can try again.
    const again = button("Try again", () => location.reload(), "primary");
    return notice("This page did not load", explain(error), again);
  });
  if (!signal.aborted) show(content);
}

/** Draws the page again if the person or their agents have changed. */
async function checkPerson() {
  if (document.hidden || drawnFor === "") return;
  const now = await person().then(JSON.stringify, () => drawnFor);
  if (drawnFor !== "" && now !== drawnFor) await route();
}

function rememberScroll() {
  if (!main.hasAttribute("data-loading")) remember({ scroll: scrollY });
}

/** @param {Event} event */
function rememberLink({ target }) {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link) remember({ followed: main.contains(link) ? [link.href, linksTo(link.href).indexOf(link)] : undefined });
}

function showSignedOut() {
  leave();
  drawnFor = "";
  byId("nav").hidden = true;
  // The fragment does not survive the trip through the issuer.
  sessionStorage.setItem(WANTED, location.hash);
  show(notice("You are signed out", "Sign in to see what waits for you at your agents' door.", toSignIn("Sign in")));
}

byId("sign-out").addEventListener("click", async () => {
  try {
    // An answer that failed must be seen while it can still be put right.
    if (!(await sendNow())) return toast("You are still signed in, because an answer needs your attention.");
    const { headers } = await send("POST", "/dashboard/a2a/sign-out");
    markCurrent("");
    showSignedOut();
    sessionStorage.clear();
    resume();
    // The issuer keeps a session of its own, which would sign the next person straight in.
    const endSession = headers.get("Postern-End-Session");
    if (endSession) location.assign(endSession);
  } catch (error) {
    toast(`You are still signed in. ${explain(error)}`);
  }
});
guardTaps();
showTray();
setInterval(updateAges, AGES_MS);
addEventListener("signed-out", showSignedOut);
addEventListener("access-in-doubt", checkPerson);
addEventListener("visibilitychange", checkPerson);
addEventListener("focus", checkPerson);
history.scrollRestoration = "manual";
addEventListener("scrollend", rememberScroll);
// Safari has no `scrollend`.
addEventListener("click", rememberScroll, { capture: true });
addEventListener("click", rememberLink, { capture: true });
addEventListener("hashchange", ({ oldURL }) => {
  if (history.state === null && oldURL) remember({ from: new URL(oldURL).hash });
  route();
});

const wanted = sessionStorage.getItem(WANTED);
if (!location.hash.startsWith("#/sign-in")) sessionStorage.removeItem(WANTED);
if (wanted && !location.hash) history.replaceState(null, "", wanted);
route();
