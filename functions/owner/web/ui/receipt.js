import { h } from "./dom.js";
import { folded } from "./values.js";

/** A deal's signed receipt, to save or to read. @param {string} id @param {string} receipt @param {string} help */
export function receiptCard(id, receipt, help) {
  const href = `data:application/jose,${encodeURIComponent(receipt)}`;
  return h(
    "section",
    "card stack",
    h("h2", {}, "Receipt"),
    h("p", "quiet", help),
    h("div", "actions", h("a", { class: "button", href, download: `receipt-${id}.jws` }, "Save the receipt")),
    folded("Show it", h("pre", { tabindex: 0 }, receipt)),
  );
}
