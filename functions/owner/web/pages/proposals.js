/** @import { Context } from "../console/page.js" */
/** @import { AgentSummary, Page, SentProposal } from "../wire.js" */
import { call, path, retryKeys, signedIn } from "../console/api.js";
import { card, heading } from "../console/page.js";
import { PROPOSALS, stateBadge, termLine, titleOf } from "../console/sent.js";
import { Failure, poll, read } from "../http.js";
import { h } from "../ui/dom.js";
import { redrawing } from "../ui/live.js";
import { button, field, form, input, select, submit, textarea } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { prose, when } from "../ui/text.js";
import { folded } from "../ui/values.js";

const POLL_MS = 10_000;
/** The most that the server takes. */
const MAX_PEERS = 20;

/** @param {SentProposal} proposal */
function row(proposal) {
  const title = h("div", "spread", h("b", "clamped", titleOf(proposal)), stateBadge(proposal.status));
  const about = [h("p", "clamped", termLine(proposal.terms)), h("p", "hint", when(proposal.createdAt))];
  return h("li", {}, h("a", { href: path`#/proposals/${proposal.id}`, class: "stack tight" }, title, about));
}

/** @param {AbortSignal} signal */
async function sentList(signal) {
  const list = h("div");
  const links = () => [...list.querySelectorAll("a")];
  const draw = redrawing(list, (/** @type {SentProposal[]} */ sent) =>
    sent.length > 0
      ? h("ul", "card links", sent.map(row))
      : empty("No proposals yet", "Each one that you send will be listed here."),
  );
  let [pagesWanted, looks] = [1, 0];
  const older = button("Show older", async () => {
    const seen = links().length;
    pagesWanted += 1;
    await look();
    (links()[seen] ?? links().at(-1))?.focus();
  });

  async function look() {
    const mine = ++looks;
    /** @type {Page<SentProposal>} */
    let { items, next } = await call("GET", PROPOSALS);
    for (let taken = 1; next !== null && (taken < pagesWanted || items.length === 0); taken++) {
      const more = await call("GET", PROPOSALS + path`?after=${next}`);
      [items, next] = [items.concat(more.items), more.next];
    }
    if (mine !== looks) return true;
    const active = links().find((link) => link === document.activeElement);
    draw(items);
    const same = links().find((link) => link.href === active?.href);
    same?.focus({ preventScroll: true });
    older.hidden = next === null;
    return true;
  }

  await look();
  poll(POLL_MS, signal, look);
  return h("div", "stack", list, older);
}

/** One choice for each place in the order. Filling the last adds another. @param {string[]} peers */
function peerChoices(peers) {
  const options = peers.map((peer) => [peer, peer]);
  const all = h("div", "columns");
  function add() {
    const at = all.children.length;
    const choice = select(`peers.${at}`, [["", at === 0 ? "Choose…" : "Nobody"], ...options]);
    choice.required = at === 0;
    if (at + 1 < Math.min(peers.length, MAX_PEERS)) choice.addEventListener("change", add, { once: true });
    all.append(field(at === 0 ? "First peer" : `Peer ${at + 1} (optional)`, choice));
  }
  add();
  return all;
}

/** Values stay as they were typed, so that the server alone reads amounts and dates. @param {string} text */
function termsIn(text) {
  const terms = new Map();
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [, name, value] = line.trim().match(/^([^:=]+?)\s*[:=]\s*(.+)$/) ?? [];
    const error = name ? `The term "${name}" is given twice.` : `Write "${line.trim()}" as \`name: value\`.`;
    if (!name || terms.has(name)) throw new Failure(0, { error, field: "terms" });
    terms.set(name, value);
  }
  return Object.fromEntries(terms);
}

/** @param {Record<string, string>} values */
function proposalIn(values) {
  const [term, open, limit] = ["term", "open", "limit"].map((name) => values[`price.${name}`].trim());
  if ((open === "") !== (limit === "")) {
    const error = "Give both an opening price and a limit, or neither.";
    throw new Failure(0, { error, field: open ? "price.limit" : "price.open" });
  }
  return {
    peers: Object.entries(values).flatMap(([name, peer]) => (name.startsWith("peers.") && peer ? [peer] : [])),
    kind: values.kind,
    terms: termsIn(values.terms),
    price: open ? { term, open, limit } : undefined,
    represents: values.represents.trim() ? { name: values.represents.trim() } : undefined,
    message: values.message || undefined,
    notify: values.notify || undefined,
  };
}

/** @param {string[]} peers @param {AgentSummary[]} agents @param {AbortSignal} signal */
function sendForm(peers, agents, signal) {
  const keys = retryKeys();
  const notifiers = [["", "Your own address"], ...agents.map(({ id, name }) => [id, name])];
  const priceHelp =
    "The price is sent as `fee`, unless you name another term below. " +
    "A limit above the opening price is the most that you will pay, and one below it the least that you will take. " +
    "Postern accepts a counter inside it without asking you. No peer is told it, and it is not shown again.";
  const sending = form(
    async (values) => {
      const body = proposalIn(values);
      const { proposal } = await read(await signedIn("POST", PROPOSALS, body, keys.headerFor(body)));
      if (!signal.aborted) location.hash = path`#/proposals/${proposal.id}`;
    },
    peerChoices(peers),
    field("Kind", input("kind", { required: true, maxlength: 100, autocapitalize: "none" }), "Such as `booking`."),
    field("Terms", textarea("terms", { autocapitalize: "none" }), "One on each line, as in `date: 2030-05-08`."),
    h(
      "div",
      "columns",
      field("Opening price", input("price.open", { inputmode: "decimal" })),
      field("Private limit", input("price.limit", { inputmode: "decimal" })),
    ),
    h("p", "hint", prose(priceHelp)),
    folded(
      "More options",
      field("Price term", input("price.term", { value: "fee", autocapitalize: "none" }), "The term that is the price."),
      field("On behalf of (optional)", input("represents")),
      field("Message (optional)", textarea("message", { rows: 2, maxlength: 4000 }), "For the peer's owner."),
      agents.length > 0 &&
        field("Send notices through", select("notify", notifiers), "An agent must have `[notify]` in its file."),
    ),
    h("div", "actions", submit("Send the proposal")),
  );
  return card("New proposal", sending);
}

/** @param {Context} context */
export async function render({ me, agents, signal }) {
  const sending =
    me.peers.length > 0
      ? sendForm(me.peers, agents, signal)
      : empty("There is nobody to propose to", "List other agents in `peers.toml`, and apply it.");
  // In one column, the form is below the whole list.
  const toForm = me.peers.length > 0 && button("New proposal", () => sending.querySelector("select")?.focus(), "jump");
  return [heading("Proposals", "Your offers to peers.", toForm), h("div", "halves", await sentList(signal), sending)];
}
