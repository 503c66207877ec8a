// Turns a program's names into a customer's words.

const NAME = /^[\p{L}_][\p{L}\p{N}_.-]*$/u;
const INITIALS = /^(id|url|sku|vat|iban|api)$/i;

/** `cancelOrder` and `customer.id` as words. Anything that is not such a name stays as it is. @param {string} name */
export function inWords(name) {
  if (!NAME.test(name)) return name;
  const pieces = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .split(/[._]+|(?<=\p{L})-(?=\p{L})/u)
    .filter(Boolean);
  // A word that is all capitals, such as a currency, stays so.
  const words = pieces.map((word) =>
    INITIALS.test(word) || /^\p{Lu}{2}/u.test(word) ? word.toUpperCase() : word.toLowerCase(),
  );
  const text = words.join(" ") || name;
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Postern's own sentences give a skill's name in backticks. @param {string} text */
export const withNamesInWords = (text) =>
  text.replace(/`([a-z]+(?:[A-Z_][A-Za-z]+)+)`/g, (_whole, name) => `“${inWords(name)}”`);
