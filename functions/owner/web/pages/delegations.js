/** @import { Context } from "../console/page.js" */
/** @import { Schemas } from "../wire.js" */
import { path, retryHeader, signedIn } from "../console/api.js";
import { DELEGATIONS, progressBadge } from "../console/delegated.js";
import { isTable } from "../console/exact.js";
import { badInput, inputField, inputIn } from "../console/job.js";
import { capabilityField } from "../console/offers.js";
import { noPeers, ownPage } from "../console/own.js";
import { read } from "../http.js";
import { h } from "../ui/dom.js";
import { field, form, select, submit, textarea } from "../ui/forms.js";
import { keeping } from "../ui/typed.js";

const TYPED = "delegation";
const [ANY, PEER] = ["any", "peer:"];

/** @param {Schemas["ListedDelegation"]} delegation */
const row = ({ taskId, prompt, status, peer, updatedAt }) => ({
  href: path`#/delegations/${taskId}`,
  title: prompt || "A job",
  badge: progressBadge(status),
  about: `Given to ${peer}`,
  at: updatedAt,
});

/** @param {Record<string, string>} values */
function delegation({ peer, capability, prompt, inputData }) {
  const more = inputIn(inputData) ?? {};
  if (!isTable(more)) throw badInput('The input must have named fields, such as `{"policy": "allow *"}`.');
  if ("prompt" in more) throw badInput("The job's words are sent as `prompt`, so give that field another name.");
  const who = peer === ANY ? { capability: capability.trim() } : { peer: peer.slice(PEER.length) };
  return { ...who, input: { ...more, prompt } };
}

/** @param {string[]} peers @param {AbortSignal} signal */
function jobForm(peers, signal) {
  const named = peers.map((peer) => [PEER + peer, peer]);
  const who = select("peer", [["", "Choose…"], ...named, [ANY, "Whoever offers a capability"]]);
  who.required = true;
  const capability = capabilityField("capability", "The first peer that offers it gets the job.", signal);
  const waiting = h("p", { class: "hint panel", role: "status" });

  /** @param {Record<string, string>} values @param {HTMLFormElement} element */
  async function give(values, element) {
    const body = delegation(values);
    waiting.textContent = "Waiting for the answer. The job goes on if you leave this page.";
    try {
      const { taskId } = await read(await signedIn("POST", DELEGATIONS, body, retryHeader(TYPED, body)));
      element.reset();
      if (!signal.aborted) location.hash = path`#/delegations/${taskId}`;
    } finally {
      waiting.textContent = "";
    }
  }

  function fitToChoice() {
    capability.box.required = who.value === ANY;
    capability.element.hidden = who.value !== ANY;
  }

  const giving = form(
    give,
    h("div", "stack tight", field("Peer", who), capability.element, capability.offers),
    field("The job", textarea("prompt", { required: true }), "Say in words what you want done."),
    inputField("JSON fields that go with the words."),
    h("div", "actions", submit("Give the job")),
    waiting,
  );
  keeping(TYPED, giving);
  who.addEventListener("change", fitToChoice);
  fitToChoice();
  return giving;
}

/** @param {Context} context */
export const render = ({ me, signal }) =>
  ownPage({
    title: "Delegations",
    lead: "Give a job straight to one peer, with no bids.",
    noun: "delegation",
    route: DELEGATIONS,
    row,
    form: me.peers.length > 0 ? jobForm(me.peers, signal) : noPeers("There is nobody to give a job to"),
    signal,
  });
