// How a proposal that the person has sent is shown, in the list and on its own page.

/** @import { SentProposal } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { badge } from "../ui/states.js";
import { label } from "../ui/text.js";
import { asText } from "../ui/values.js";
import { priceFirst } from "./terms.js";

export const PROPOSALS = "/api/a2a/v1/proposals";

/** @type {Record<SentProposal["status"], [string, Tone]>} */
const STATES = {
  working: ["Working", "info"],
  waiting: ["Waits for the peer", "info"],
  needs_you: ["Needs you", "wait"],
  accepted: ["Accepted", "good"],
  no_deal: ["No deal", "bad"],
  withdrawn: ["Withdrawn", "plain"],
};

/** @param {SentProposal["status"]} status */
export const stateBadge = (status) => badge(...STATES[status]);

/** @param {SentProposal} proposal */
export const isOpen = ({ answers }) => answers.length > 0;

/** @param {SentProposal} proposal */
export const titleOf = ({ kind, peer, status }) =>
  peer ? `${label(kind)} ${status === "accepted" ? "with" : "to"} ${peer}` : label(kind);

/** @param {SentProposal["terms"]} terms */
export const termLine = (terms) => Object.values(priceFirst(terms)).map(asText).join(" · ");
