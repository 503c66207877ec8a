// An auction as it stands.

/** @import { Auction, Bid } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { chart, figure } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/states.js";
import { label, prose } from "../ui/text.js";
import { facts } from "../ui/values.js";
import { inset } from "./item.js";
import { answerOf } from "./job.js";

/** @type {Record<string, [string, Tone]>} */
const STATUSES = {
  BIDDING: ["Taking bids", "info"],
  NO_ELIGIBLE_BIDS: ["No winner", "plain"],
  AWARDED_NOT_EXECUTED: ["Awarded, not run", "good"],
  EXECUTION_PENDING: ["Winner at work", "info"],
  AWARDED_AND_EXECUTED: ["Done", "good"],
  EXECUTION_FAILED: ["The winner failed", "bad"],
};

/** What has become of the job since it was won. @type {Record<string, string>} */
const SINCE = {
  AWARDED_NOT_EXECUTED: "The job was not run.",
  EXECUTION_PENDING: "It is doing the job now.",
  AWARDED_AND_EXECUTED: "It has done the job.",
  EXECUTION_FAILED: "It did not finish the job.",
};

const ABOVE_THE_BID =
  "That is more than it bid. A winner's price is the one at which it would have tied with the runner-up, " +
  "up to your top price, so that no bidder gains by misstating its own.";

export const AUCTIONS = "/api/a2a/auction";
/** The key under which the form for a new auction is kept. */
export const NEW_AUCTION = "auction";

/** @param {Auction["status"]} status */
export const auctionBadge = (status) => badge(...(STATUSES[status] ?? [label(status)]));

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
function whyNoWinner({ allBids, rejectionReasons, requiredCapability }) {
  if (allBids.length > 0) return "No bid could win. A higher top price may let one in.";
  const isUnoffered = requiredCapability && Object.keys(rejectionReasons).length === 0;
  return isUnoffered ? prose(`No peer offers \`${requiredCapability}\`.`) : "No peer made a bid.";
}

/** @param {Auction} auction */
export function bids(auction) {
  const { status, sealedBids, allBids, winningBid, clearingPrice, executionResponse: run } = auction;
  const sealed = Object.keys(sealedBids).map((peer) => h("li", {}, `${peer} has sealed a bid.`));
  // The chart already marks a bid that was too dear.
  const silent = Object.entries(auction.rejectionReasons).filter(
    ([peer]) => !allBids.some((bid) => bid.agentName === peer),
  );
  const out = facts(silent.map(([peer, why]) => [peer, prose(why)]));
  return [
    h("h2", {}, "Bids"),
    status === "BIDDING" && [h("p", "quiet", "Bids stay sealed until the close."), h("ul", "rows", sealed)],
    status === "NO_ELIGIBLE_BIDS" && h("p", {}, whyNoWinner(auction)),
    winningBid &&
      h(
        "p",
        {},
        h("b", {}, winningBid.agentName),
        ` won at a price of ${figure(clearingPrice ?? 0)}. ${SINCE[status]}`,
      ),
    winningBid && (clearingPrice ?? 0) > winningBid.price && h("p", "hint", ABOVE_THE_BID),
    allBids.length > 0 &&
      chart(
        "Scores, best first",
        allBids.map((bid) => bar(auction, bid)),
      ),
    out && inset("Left out", out),
    run && run.status !== "PENDING" && inset(run.status === "FAILED" ? "What went wrong" : "Result", answerOf(run)),
  ];
}
