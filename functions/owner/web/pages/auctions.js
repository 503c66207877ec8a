/** @import { Context } from "../console/page.js" */
/** @import { Auction, Schemas } from "../wire.js" */
import { path, retryHeader, signedIn } from "../console/api.js";
import { AUCTIONS, auctionBadge, NEW_AUCTION } from "../console/bids.js";
import { inputField, inputIn } from "../console/job.js";
import { capabilityField } from "../console/offers.js";
import { noPeers, ownPage } from "../console/own.js";
import { Failure, parse, unreachable } from "../http.js";
import { figure } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { check, field, form, input, select, submit, textarea, toggle } from "../ui/forms.js";
import { count, label } from "../ui/text.js";
import { keeping } from "../ui/typed.js";

const PRIORITIES = ["low", "normal", "high", "urgent"].map((priority) => [priority, label(priority)]);

/** @param {Schemas["ListedAuction"]} auction */
const row = ({ taskId, taskTitle, status, requiredCapability, winner, clearingPrice, openedAt }) => ({
  href: path`#/auction/${taskId}`,
  title: taskTitle,
  badge: auctionBadge(status),
  about: [winner && `Won by ${winner} at ${figure(clearingPrice ?? 0)}`, requiredCapability]
    .filter(Boolean)
    .join(" · "),
  at: openedAt,
});

/**
 * The stream's first event, which comes as bidding opens. The auction's own page follows it from there.
 * @param {Response} response @returns {Promise<Auction>}
 */
async function opened(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = ""; ; ) {
    const chunk = await reader?.read().catch(unreachable);
    if (!chunk || chunk.done) return unreachable();
    text += chunk.value;
    const [, first] = text.match(/(?:^|\n)data:([^\n]*)\n/) ?? [];
    if (!first) continue;
    const event = parse(first);
    if (!event.success) throw new Failure(response.status, event);
    return event.auction;
  }
}

/** @param {Record<string, string>} values */
const tender = ({ title, description, requiredCapability, priority, seconds, maxPrice, inputData, executeWinner }) => ({
  title,
  description,
  priority,
  requiredCapability: requiredCapability.trim() || undefined,
  biddingWindowMs: Math.round(Number(seconds) * 1000),
  maxPrice: maxPrice.trim() || undefined,
  executeWinner: executeWinner !== undefined,
  inputData: inputIn(inputData),
});

/** @param {AbortSignal} signal */
function tenderForm(signal) {
  const capability = capabilityField("requiredCapability", "With none, every peer is asked.", signal);
  const asking = form(
    async (values, element) => {
      const job = tender(values);
      const headers = { Accept: "text/event-stream", ...retryHeader(NEW_AUCTION, job) };
      const { taskId } = await opened(await signedIn("POST", AUCTIONS, job, headers));
      element.reset();
      if (!signal.aborted) location.hash = path`#/auction/${taskId}`;
    },
    field("Title", input("title", { required: true, maxlength: 200 })),
    h("div", "stack tight", capability.element, capability.offers),
    field("Requirements", textarea("description", { required: true }), "Every bidder sees these."),
    inputField("Words or JSON that only the winner gets."),
    h(
      "div",
      "columns",
      field("Priority", select("priority", PRIORITIES, "normal")),
      field("Window (seconds)", input("seconds", { type: "number", min: 1, max: 60, value: 15, required: true })),
      field("Top price (optional)", input("maxPrice", { inputmode: "decimal" })),
    ),
    check("Run the winner", toggle("executeWinner", true)),
    h("div", "actions", submit("Ask for bids")),
  );
  return keeping(NEW_AUCTION, asking);
}

/** @param {Context} context */
export const render = ({ me, signal }) =>
  ownPage({
    title: "Auction",
    lead: `Put a job to ${count(me.peers.length, "peer")}, by sealed bids.`,
    noun: "auction",
    route: AUCTIONS,
    row,
    form: me.peers.length > 0 ? tenderForm(signal) : noPeers("There is nobody to bid"),
    signal,
  });
