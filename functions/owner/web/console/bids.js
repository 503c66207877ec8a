// An auction as it stands.

/** @import { Auction, Bid } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { chart, figure } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { badge, empty } from "../ui/states.js";
import { label, prose } from "../ui/text.js";
import { facts, parts } from "../ui/values.js";
import { inset } from "./item.js";

/** @type {Record<string, [string, Tone]>} */
const STATUSES = {
  BIDDING: ["Taking bids", "info"],
  NO_ELIGIBLE_BIDS: ["No winner", "plain"],
  AWARDED_NOT_EXECUTED: ["Awarded, not run", "good"],
  EXECUTION_PENDING: ["Winner at work", "info"],
  AWARDED_AND_EXECUTED: ["Done", "good"],
  EXECUTION_FAILED: ["The winner failed", "bad"],
};

/** @param {Auction} auction */
export const isOpen = ({ status }) => status === "BIDDING" || status === "EXECUTION_PENDING";

/** @param {Auction} auction @param {Bid} bid */
function bar(
  { winningBid, admittedBids },
  { agentName, score, price, confidenceScore, estimatedDurationMs, proposedStrategy },
) {
  const won = agentName === winningBid?.agentName;
  const isAdmitted = admittedBids.some((bid) => bid.agentName === agentName);
  const claims = `Price ${figure(price)} · ${figure(confidenceScore * 100)}% sure · ${figure(estimatedDurationMs / 1000)} s`;
  return {
    label: [h("b", {}, agentName), won && badge("Winner", "good"), !isAdmitted && badge("Too dear")],
    value: score,
    note: [claims, proposedStrategy && [h("br"), proposedStrategy]],
    isFaint: !won,
  };
}

/** @param {Auction} auction */
export function bids(auction) {
  const { status, sealedBids, allBids, winningBid, clearingPrice, executionResponse: run } = auction;
  const sealed = Object.keys(sealedBids).map((peer) => h("li", {}, `${peer} has sealed a bid.`));
  const out = facts(Object.entries(auction.rejectionReasons).map(([peer, why]) => [peer, prose(why)]));
  return [
    h("div", "spread", h("h2", {}, auction.taskTitle), badge(...(STATUSES[status] ?? [label(status)]))),
    status === "BIDDING" && [h("p", "quiet", "Bids stay sealed until the close."), h("ul", "rows", sealed)],
    status === "NO_ELIGIBLE_BIDS" &&
      empty("No bid could win", "Check that a peer offers this capability, or allow more time or a higher price."),
    winningBid &&
      h("p", {}, h("b", {}, winningBid.agentName), " wins, and is paid ", h("b", {}, figure(clearingPrice ?? 0)), "."),
    allBids.length > 0 &&
      chart(
        "Scores, best first",
        allBids.map((bid) => bar(auction, bid)),
      ),
    out && inset("Left out", out),
    run &&
      run.status !== "PENDING" &&
      inset("Result", run.parts.length > 0 ? parts(run.parts) : h("p", "said", run.text)),
  ];
}
