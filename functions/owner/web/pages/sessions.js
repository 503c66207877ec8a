/** @import { Context } from "../console/page.js" */
import { heading, perAgent } from "../console/page.js";
import { sessionList } from "../console/session-list.js";
import { empty } from "../ui/states.js";

/** @param {Context} context */
export async function render({ agents }) {
  /** @param {string} chosen */
  const draw = (chosen) => {
    const none = empty("No sessions yet", "Each proposal or request from a caller will be listed here.");
    return sessionList(
      agents.filter(({ id }) => chosen === "" || id === chosen),
      "",
      none,
    );
  };
  const { picker, body } = await perAgent(agents, draw, "All agents");
  return [heading("Sessions", "All that was said, as the ledger has it.", picker), body];
}
