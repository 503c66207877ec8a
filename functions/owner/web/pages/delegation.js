/** @import { Context } from "../console/page.js" */
/** @import { Schemas } from "../wire.js" */
import { call, path } from "../console/api.js";
import { DELEGATIONS, progressBadge } from "../console/delegated.js";
import { answerOf } from "../console/job.js";
import { liveHeading } from "../console/own.js";
import { back, card } from "../console/page.js";
import { h } from "../ui/dom.js";
import { live, redrawing } from "../ui/live.js";
import { moment, quote } from "../ui/text.js";

/** @typedef {Schemas["DelegationAnswer"]} Delegation */

const POLL_MS = 2000;

/** @param {Delegation} delegation */
const drawn = ({ prompt, peer, status, result }) => [
  prompt && card("The job", quote(prompt)),
  status === "PENDING"
    ? card("Under way", h("p", {}, `${peer} has yet to answer. It goes on if you leave this page.`))
    : card(status === "FAILED" ? "What went wrong" : "Result", answerOf(result)),
];

/** @param {Context} context */
export async function render({ id, signal }) {
  const [top, body] = [liveHeading(), h("div", "stack wide")];
  const showBody = redrawing(body, drawn);
  const { trouble } = await live({
    load: () => call("GET", DELEGATIONS + path`/${id}?input=true`),
    show(/** @type {Delegation} */ delegation) {
      const { peer, status, updatedAt } = delegation;
      top.show(`A job for ${peer}`, `Last changed ${moment(updatedAt)}`, progressBadge(status));
      showBody(delegation);
    },
    everyMs: POLL_MS,
    signal,
    isFinal: ({ status }) => status !== "PENDING",
  });
  return [back("#/delegations", "Delegations"), top.element, trouble, body];
}
