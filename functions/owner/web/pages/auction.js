/** @import { Context } from "../console/page.js" */
/** @import { Auction } from "../wire.js" */
import { call, path } from "../console/api.js";
import { AUCTIONS, auctionBadge, bids, isOpen, NEW_AUCTION } from "../console/bids.js";
import { inset } from "../console/item.js";
import { offerList } from "../console/offers.js";
import { liveHeading, shortened } from "../console/own.js";
import { back, toast } from "../console/page.js";
import { figure } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { live, redrawing } from "../ui/live.js";
import { label, moment, quote } from "../ui/text.js";
import { keep } from "../ui/typed.js";
import { data, facts } from "../ui/values.js";

const POLL_MS = 1000;

/** @typedef {Pick<Auction, "taskTitle" | "description" | "requiredCapability" | "priority" | "maxPrice" | "inputData">} Job */

/** @param {Job} job */
function copyToForm({ taskTitle, description, requiredCapability, priority, maxPrice, inputData = null }) {
  keep(NEW_AUCTION, {
    title: taskTitle,
    description,
    priority,
    requiredCapability: requiredCapability ?? "",
    maxPrice: String(maxPrice ?? ""),
    inputData: inputData === null ? "" : JSON.stringify(inputData),
  });
  location.hash = "#/auction";
  toast("The job is copied into the form for a new auction.");
}

/** @param {Job} job */
const described = (job) => [
  h("h2", {}, "The job"),
  shortened(job.taskTitle).endsWith("…") && h("h3", {}, job.taskTitle),
  quote(job.description),
  facts([
    ["Capability", job.requiredCapability ?? "Any"],
    ["Priority", label(String(job.priority))],
    ["Top price", job.maxPrice === null ? "None" : figure(job.maxPrice)],
  ]),
  inset("Input, for the winner alone", data(job.inputData) || "None"),
  h(
    "div",
    "actions",
    button("Copy to a new auction", () => copyToForm(job)),
  ),
];

/** @param {Context} context */
export async function render({ id, signal }) {
  const top = liveHeading();
  const [outcome, asked] = [h("section", "card stack"), h("section", "card stack")];
  const showJob = redrawing(asked, described);
  const showBids = redrawing(outcome, (/** @type {Auction} */ auction) => {
    const hadNoBids = auction.status === "NO_ELIGIBLE_BIDS" && auction.allBids.length === 0;
    return [bids(auction), hadNoBids && inset("What the peers offer", offerList(signal))];
  });

  /** @param {Auction} auction */
  function show(auction) {
    const { taskTitle, description, requiredCapability, priority, maxPrice, inputData } = auction;
    top.show(taskTitle, `Opened ${moment(auction.openedAt)}`, auctionBadge(auction.status));
    showBids(auction);
    showJob({ taskTitle, description, requiredCapability, priority, maxPrice, inputData });
  }

  const load = async () => (await call("GET", AUCTIONS + path`/${id}?input=true`)).auction;
  const { trouble } = await live({ load, show, everyMs: POLL_MS, signal, isFinal: (auction) => !isOpen(auction) });
  return [back("#/auction", "Auctions"), top.element, trouble, h("div", "halves", outcome, asked)];
}
