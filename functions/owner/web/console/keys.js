// Keys, invitations and OAuth grants, as lists from which an owner can end them.

/** @import { Child } from "../ui/dom.js" */
/** @import { Key, Schemas } from "../wire.js" */
/** @import { People } from "./contacts.js" */
import { h } from "../ui/dom.js";
import { button, form, submit } from "../ui/forms.js";
import { capped, openDialog } from "../ui/pieces.js";
import { badge } from "../ui/states.js";
import { count, label, moment, when } from "../ui/text.js";
import { folded } from "../ui/values.js";
import { owner, path } from "./api.js";
import { linkToContact } from "./contacts.js";
import { card, isSure, toast } from "./page.js";
import { scopeBoxes, scopeNames, scopesIn } from "./scopes.js";

/** @typedef {Schemas["GrantView"]} Grant */
/** @typedef {Schemas["InviteView"]} Invite */

const SHOWN = 8;
/** @type {Record<Grant["via"], string>} */
const VIA = { key: "with a key", invitation: "by invitation", sign_in: "by signing in", knock: "by asking" };

/** @param {string | null | undefined} at */
const hasPassed = (at) => Boolean(at && Date.parse(at) <= Date.now());
/** @param {{createdAt: string}} a @param {{createdAt: string}} b */
const newestFirst = (a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt);
/** @param {Key} key */
const keyEnd = ({ revokedAt, expiresAt }) => (revokedAt ? "Revoked" : hasPassed(expiresAt) && "Expired");
/** @param {Grant} grant */
const grantEnd = ({ endedAt, expiresAt }) => (endedAt ? "Ended" : hasPassed(expiresAt) && "Expired");

/**
 * Those that work, newest first, and then the others, folded.
 * @template {{createdAt: string}} T
 * @param {T[]} items @param {(item: T) => string | false} endOf @param {(item: T) => Child} row @param {string} noun
 */
function listed(items, endOf, row, noun) {
  const sorted = items.toSorted(newestFirst);
  const [working, ended] = [sorted.filter((item) => !endOf(item)), sorted.filter(endOf)];
  const rows = (/** @type {T[]} */ some) => h("ul", "rows", some.map(row));
  return [
    working.length > 0 ? capped(working, SHOWN, rows) : h("p", "quiet", `No ${noun} has access.`),
    ended.length > 0 && folded(`${count(ended.length, noun)} with no access now`, rows(ended)),
  ];
}

/** @param {Key[]} keys @param {string} name The contact's. @param {() => unknown} refresh */
export function keysCard(keys, name, refresh) {
  /** @param {Key} key */
  function row(key) {
    const { id, scopes, createdAt, expiresAt, revokedAt } = key;
    const [tail, end] = [`…${id.slice(-6)}`, keyEnd(key)];
    const revoke = async () => {
      const consequence = "It stops working at once, and for good. So does any app that connected with it.";
      if (!(await isSure(`Revoke ${name}'s key?`, consequence, "Revoke"))) return;
      await owner("DELETE", path`keys/${id}`);
      toast("The key is revoked.");
      await refresh();
    };
    const expiry = expiresAt && !revokedAt && [end ? " · expired " : " · expires ", moment(expiresAt)];
    const about = [h("p", "hint", scopeNames(scopes)), h("p", "hint", "Made ", when(createdAt), expiry)];
    const control = end ? badge(end) : button("Revoke", revoke, { "aria-label": `Revoke key ${tail}` });
    return h("li", "spread middle", h("div", {}, h("p", "mono", tail), about), control);
  }
  return card("Keys", listed(keys, keyEnd, row, "key"));
}

/** @param {Invite[]} invites @param {() => unknown} refresh @param {People} [known] With this, each row names its contact. */
export function invitesCard(invites, refresh, known) {
  /** @param {Invite} invite */
  function row({ id, contact, status, createdAt, expiresAt }) {
    const [tail, isOpen] = [`…${id.slice(-6)}`, status === "open"];
    const withdraw = async () => {
      const consequence = "Its code stops working at once. The contact's keys and apps still work.";
      if (!(await isSure("Withdraw this invitation?", consequence, "Withdraw"))) return;
      await owner("DELETE", path`invitation-codes/${id}`).finally(refresh);
      toast("The invitation is withdrawn.");
    };
    const whose = known ? h("div", "row", linkToContact(known, contact)) : h("p", "mono", tail);
    const about = h("p", "hint", "Made ", when(createdAt), isOpen && [" · expires ", moment(expiresAt)]);
    const control = isOpen
      ? button("Withdraw", withdraw, { "aria-label": `Withdraw invitation ${tail}` })
      : badge(label(status));
    return h("li", "spread middle", h("div", {}, whose, about), control);
  }
  const isOpen = (/** @type {Invite} */ invite) => Number(invite.status === "open");
  const sorted = invites.toSorted((a, b) => isOpen(b) - isOpen(a) || newestFirst(a, b));
  const rows = (/** @type {Invite[]} */ some) => h("ul", "rows", some.map(row));
  return invites.length > 0 && card("Invitations", capped(sorted, SHOWN, rows));
}

/** @param {Grant} grant @param {() => unknown} refresh */
function changeScopes({ id, client, scopes, key }, refresh) {
  openDialog(`Change what ${client} may do`, (close) =>
    form(
      async (values) => {
        await owner("PUT", path`grants/${id}/scopes`, { scopes: scopesIn(values) });
        close();
        toast("The change holds from its next request.");
        await refresh();
      },
      scopeBoxes("The app may", scopes),
      key && h("p", "hint", "It connected with a key, and can have no more than that key has."),
      h("div", "actions", button("Cancel", close), submit("Save")),
    ),
  );
}

/** @param {Grant[]} grants @param {() => unknown} refresh @param {People} [known] With this, each row names its contact. */
export function grantsCard(grants, refresh, known) {
  /** @param {Grant} grant */
  function row(grant) {
    const { id, client, contact, scopes, via, createdAt, renewedAt } = grant;
    const end = grantEnd(grant);
    const disconnect = async () => {
      const consequence = "It stops working at once. Its person must connect it again.";
      if (!(await isSure(`Disconnect ${client}?`, consequence, "Disconnect"))) return;
      await owner("DELETE", path`grants/${id}`);
      toast(`${client} is disconnected.`);
      await refresh();
    };
    const controls = [
      button("Change", () => changeScopes(grant, refresh), { "aria-label": `Change ${client}`, "data-place": id }),
      button("Disconnect", disconnect, { "aria-label": `Disconnect ${client}` }),
    ];
    return h(
      "li",
      "stack tight",
      h("div", "spread", h("b", {}, h("bdi", {}, client)), end && badge(end)),
      known && h("div", "row hint", "Calls as", linkToContact(known, contact)),
      h("p", "hint", scopeNames(scopes)),
      h("p", "hint", `Connected ${VIA[via]} `, when(createdAt), " · last renewed ", when(renewedAt)),
      !end && h("div", "actions", controls),
    );
  }
  const help = "Each has an OAuth grant to call as a contact. An app chooses its own name.";
  return card("Connected apps", grants.length > 0 && h("p", "hint", help), listed(grants, grantEnd, row, "app"));
}
