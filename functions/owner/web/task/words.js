// Turns a program's names into a customer's words.

import { capital } from "../ui/text.js";

const NAME = /^[\p{L}_][\p{L}\p{N}_.-]*$/u;
const INITIALS = /^(id|url|sku|vat|iban|api)$/i;

/** `cancelOrder` and `customer.id` as words. Anything that is not such a name stays as it is. @param {string} name */
export function nameInWords(name) {
  if (!NAME.test(name)) return name;
  const pieces = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .split(/[._]+|(?<=\p{L})-(?=\p{L})/u)
    .filter(Boolean);
  // A word that is all capitals, such as a currency, stays so.
  const words = pieces.map((word) =>
    INITIALS.test(word) || /^\p{Lu}{2}/u.test(word) ? word.toUpperCase() : word.toLowerCase(),
  );
  return capital(words.join(" ") || name);
}

/** Postern's own sentences give a skill's name in backticks. @param {string} text */
export const withNamesInWords = (text) =>
  text.replace(/`([a-z]+(?:[A-Z_][A-Za-z]+)+)`/g, (_whole, name) => `“${nameInWords(name)}”`);
