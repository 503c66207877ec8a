/** @import { Context } from "../console/page.js" */
/** @import { AgentSummary, SentProposal } from "../wire.js" */
import { path, retryHeader, signedIn } from "../console/api.js";
import { noPeers, ownPage } from "../console/own.js";
import { PROPOSALS, stateBadge, termLine, titleOf } from "../console/sent.js";
import { Failure, hasStatus, read } from "../http.js";
import { h } from "../ui/dom.js";
import { field, form, input, select, submit, textarea } from "../ui/forms.js";
import { prose } from "../ui/text.js";
import { keeping, typed } from "../ui/typed.js";
import { folded } from "../ui/values.js";

const TYPED = "proposal";
/** The most that the server takes. */
const MAX_PEERS = 20;
const SENT_ALREADY = "This proposal has been sent already, with another limit. It is in your list.";

/** @param {SentProposal} proposal */
const row = (proposal) => ({
  href: path`#/proposals/${proposal.id}`,
  title: titleOf(proposal),
  badge: stateBadge(proposal.status),
  about: termLine(proposal.terms),
  at: proposal.createdAt,
});

/** One choice for each place in the order. Filling the last adds another. @param {string[]} peers */
function peerChoices(peers) {
  const options = peers.map((peer) => [peer, peer]);
  const all = h("div", "columns");
  function add() {
    const at = all.children.length;
    const choice = select(`peers.${at}`, [["", at === 0 ? "Choose…" : "Nobody"], ...options]);
    choice.required = at === 0;
    all.append(field(at === 0 ? "First peer" : `Peer ${at + 1} (optional)`, choice));
    if (at + 1 >= Math.min(peers.length, MAX_PEERS)) return;
    if (choice.name in (typed(TYPED) ?? {})) add();
    else choice.addEventListener("change", add, { once: true });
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

/** @param {ReturnType<typeof proposalIn>} body @returns {Promise<SentProposal>} */
async function post(body) {
  // The limit is never stored, so a retry that changes only the limit has the same key, and the server refuses it.
  const header = retryHeader(TYPED, { ...body, price: { ...body.price, limit: undefined } });
  try {
    return (await read(await signedIn("POST", PROPOSALS, body, header))).proposal;
  } catch (error) {
    throw hasStatus(error, 409) ? new Error(SENT_ALREADY) : error;
  }
}

/** @param {string[]} peers @param {AgentSummary[]} agents @param {AbortSignal} signal */
function sendForm(peers, agents, signal) {
  const notifiers = [["", "Your own address"], ...agents.map(({ id, name }) => [id, name])];
  const priceHelp =
    "The price is sent as `fee`, unless you name another term below. " +
    "A limit above the opening price is the most that you will pay, and one below it the least that you will take. " +
    "Postern accepts a counter inside it without asking you. No peer is told it, and it is not shown again.";
  const sending = form(
    async (values, element) => {
      const { id } = await post(proposalIn(values));
      element.reset();
      if (!signal.aborted) location.hash = path`#/proposals/${id}`;
    },
    peerChoices(peers),
    field("Kind", input("kind", { required: true, maxlength: 100, autocapitalize: "none" }), "Such as `booking`."),
    field("Terms", textarea("terms", { autocapitalize: "none" }), "One on each line, as in `date: 2030-05-08`."),
    h(
      "div",
      "columns",
      field("Opening price", input("price.open", { inputmode: "decimal" })),
      field("Private limit", input("price.limit", { inputmode: "decimal", "data-unkept": true })),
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
  return keeping(TYPED, sending);
}

/** @param {Context} context */
export const render = ({ me, agents, signal }) =>
  ownPage({
    title: "Proposals",
    lead: "Your offers to peers.",
    noun: "proposal",
    route: PROPOSALS,
    row,
    form: me.peers.length > 0 ? sendForm(me.peers, agents, signal) : noPeers("There is nobody to propose to"),
    signal,
  });
