// Who a trial is run as: one of the agent's contacts, or a new one of some tier.

/** @import { Contact } from "../wire.js" */
import { pages, path } from "../console/api.js";
import { h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { label } from "../ui/text.js";
import { keeping } from "../ui/typed.js";

const TIERS = ["trusted", "known", "unknown"].map((tier) => [tier, label(tier)]);
/** Strangers who knock are contacts too, so the whole list could be too long to wait for. */
const CONTACT_PAGES = 10;

/** @param {Contact} contact */
function option({ id, name, tier, isDeclared, isSelfNamed }) {
  // A stranger chooses its own name, and can choose that of a declared contact.
  const marks = [tier, isDeclared && "declared", isSelfNamed && "name not verified"];
  return [id, `${name} (${marks.filter(Boolean).join(", ")})`];
}

/** @param {string} agent */
export async function callerFields(agent) {
  /** @type {{items: Contact[]}} */
  const { items } = await pages(path`agents/${agent}/contacts`, CONTACT_PAGES);
  const options = items
    .filter(({ tier, erasedAt }) => tier !== "blocked" && !erasedAt)
    .sort((a, b) => Number(b.isDeclared ?? false) - Number(a.isDeclared ?? false) || a.name.localeCompare(b.name))
    .map(option);
  const contact = select("contact", [["", "A new contact"], ...options]);
  const tier = field("Who is", select("tier", TIERS));
  const element = keeping(`caller.${agent}`, h("div", "columns", field("Try as", contact), tier));
  const showTier = () => {
    tier.hidden = contact.value !== "";
  };
  contact.addEventListener("change", showTier);
  showTier();
  return element;
}

/** What those fields add to a request. @param {Record<string, string>} values */
export const callerIn = ({ contact, tier }) => (contact ? { contact } : { tier });
