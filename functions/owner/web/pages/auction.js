/** @import { Context } from "../console/page.js" */
/** @import { Auction } from "../wire.js" */
import { call, path, retryKeys, signedIn } from "../console/api.js";
import { bids, isOpen } from "../console/bids.js";
import { heading } from "../console/page.js";
import { recent } from "../console/recent.js";
import { Failure, parse, poll, unreachable } from "../http.js";
import { focus, h } from "../ui/dom.js";
import { redrawing } from "../ui/live.js";
import { check, field, form, input, select, submit, textarea, toggle } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { count, label } from "../ui/text.js";

const POLL_MS = 2000;
const PRIORITIES = ["low", "normal", "high", "urgent"].map((priority) => [priority, label(priority)]);

/** Each state of an auction, as it is streamed. @param {Response} response @returns {AsyncGenerator<Auction>} */
async function* states(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  const next = () => reader?.read().catch(unreachable);
  for (let chunk = await next(); chunk && !chunk.done; chunk = await next()) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      const event = parse(line.slice("data:".length));
      if (!event.success) throw new Failure(response.status, event);
      yield event.auction;
    }
  }
}

/** @param {Record<string, string>} values */
function tender({ title, description, requiredCapability, priority, seconds, maxPrice, inputData, executeWinner }) {
  const job = { title, description, priority, requiredCapability: requiredCapability || undefined };
  const terms = {
    biddingWindowMs: Math.round(Number(seconds) * 1000),
    maxPrice: maxPrice.trim() || undefined,
  };
  try {
    return {
      ...job,
      ...terms,
      executeWinner: executeWinner !== undefined,
      inputData: parse(inputData.trim() || "null"),
    };
  } catch {
    throw new Failure(0, { error: 'The input must be JSON, such as `{"policy": "allow *"}`.', field: "inputData" });
  }
}

const fields = () => [
  field("Title", input("title", { required: true, maxlength: 200 })),
  field(
    "Capability",
    input("requiredCapability", { autocapitalize: "none" }),
    "Such as `security_audit`. With none, every peer is asked.",
  ),
  field("Requirements", textarea("description", { required: true }), "Every bidder sees these."),
  field("Input (optional)", textarea("inputData", { rows: 2, class: "mono" }), "JSON that only the winner gets."),
  h(
    "div",
    "columns",
    field("Priority", select("priority", PRIORITIES, "normal")),
    field("Window (seconds)", input("seconds", { type: "number", min: 1, max: 60, value: 15, required: true })),
    field("Top price (optional)", input("maxPrice", { inputmode: "decimal" })),
  ),
  check("Run the winner", toggle("executeWinner", true)),
  h("div", "actions", submit("Ask for bids")),
];

/** @param {Context} context */
export async function render({ me, id, signal }) {
  const title = heading("Auction", `Put a job to ${count(me.peers.length, "peer")}, by sealed bids.`);
  if (me.peers.length === 0 && !id) {
    return [title, empty("There is nobody to bid", "List other agents in `peers.toml`, and apply it.")];
  }
  const earlier = recent(me, "auction");
  const result = h("section", { class: "card stack", "aria-live": "polite" });
  const draw = redrawing(result, (/** @type {Auction | null} */ auction) =>
    auction ? bids(auction) : empty("No bids yet", "They will be charted here when bidding closes."),
  );
  /** @type {Auction | null} */
  let current = null;

  /** @param {Auction | null} auction */
  function show(auction) {
    current = auction;
    draw(auction);
  }

  /** @param {string} task @returns {Promise<Auction>} */
  const load = async (task) => (await call("GET", path`/api/a2a/auction/${task}`)).auction;

  // The stream ends before a slow winner does, and it may break.
  poll(POLL_MS, signal, async () => {
    const before = current;
    const after = before && isOpen(before) && (await load(before.taskId));
    if (after && current === before) show(after);
    return true;
  });

  const keys = retryKeys();

  /** @param {Record<string, string>} values */
  async function run(values) {
    const job = tender(values);
    const headers = { Accept: "text/event-stream", ...keys.headerFor(job) };
    for await (const auction of states(await signedIn("POST", "/api/a2a/auction", job, headers))) {
      const isNew = auction.taskId !== current?.taskId;
      show(auction);
      if (!isNew) continue;
      earlier.add(auction.taskId, auction.taskTitle);
      if (!signal.aborted) history.replaceState(null, "", path`#/auction/${auction.taskId}`);
      focus(result);
    }
    // The key is kept until here, because a stream that breaks part-way invites a retry.
    keys.answered();
  }

  show(id ? await load(id) : null);
  const columns = [h("div", "card", form(run, fields())), h("div", "stack wide", result, earlier.list())];
  return [title, h("div", "halves", id ? columns.reverse() : columns)];
}
