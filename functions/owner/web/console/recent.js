// The server does not list a person's auctions and debates, so the tab remembers them until sign-out.

/** @import { Me } from "../wire.js" */
import { h } from "../ui/dom.js";
import { path } from "./api.js";
import { card } from "./page.js";

const KEPT = 8;

/** @param {Me} me @param {"auction" | "debate"} page */
export function recent(me, page) {
  const key = `postern.${page}.${me.subject}`;
  /** @returns {{id: string, title: string}[]} */
  const stored = () => JSON.parse(sessionStorage.getItem(key) ?? "[]");
  return {
    /** @param {string} id @param {string} title */
    add(id, title) {
      const others = stored().filter((one) => one.id !== id);
      sessionStorage.setItem(key, JSON.stringify([{ id, title }, ...others].slice(0, KEPT)));
    },
    list() {
      const rows = stored().map(({ id, title }) => h("li", {}, h("a", { href: path`#/${page}/${id}` }, title)));
      return rows.length > 0 && card("Earlier in this tab", h("ul", "rows", rows));
    },
  };
}
