// Several agents' lists, read as one.

/** @import { AgentSummary, Page } from "../wire.js" */
import { page } from "./api.js";

export const PAGE_SIZE = 25;

/**
 * The first `pages` pages of the lists together. A list is read on only while it may hold something that comes earlier.
 * A search gives short pages, so it can stop before that is sure, and then `isPartial` is set.
 * @template T
 * @param {object} lists
 * @param {AgentSummary[]} lists.agents @param {(agent: string) => string} lists.route @param {number} lists.pages
 * @param {(item: T) => number} lists.rank The lowest comes first.
 * @param {boolean} [lists.isRanked] Whether the server lists in that order. If not, all that was read is given.
 * @returns {Promise<Page<T & {agentName: string}> & {isPartial: boolean}>}
 */
export async function merged({ agents, route, pages, rank, isRanked = true }) {
  const wanted = isRanked ? pages * PAGE_SIZE : Infinity;
  /** @type {{agent: AgentSummary, items: (T & {agentName: string})[], next: string | null}[]} */
  const sources = agents.map((agent) => ({ agent, items: [], next: null }));
  const sorted = () => sources.flatMap(({ items }) => items).sort((a, b) => rank(a) - rank(b));

  /** @param {(typeof sources)[number]} source */
  async function readOn(source) {
    const { items, next } = await page(route(source.agent.id), source.next);
    source.items.push(...items.map((item) => ({ ...item, agentName: source.agent.name })));
    source.next = next;
  }

  let behind = sources;
  for (let read = 0; read < pages && behind.length > 0; read++) {
    await Promise.all(behind.map(readOn));
    const last = sorted()[wanted - 1];
    behind = sources.filter(({ items, next }) => {
      const reached = items.at(-1);
      return next !== null && !(last && reached && rank(reached) >= rank(last));
    });
  }
  const items = sorted();
  const hasMore = items.length > wanted || sources.some(({ next }) => next !== null);
  return { items: items.slice(0, wanted), next: hasMore ? "more" : null, isPartial: behind.length > 0 };
}
