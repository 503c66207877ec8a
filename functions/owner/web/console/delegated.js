// How a delegation is shown, in the list and on its own page.

/** @import { Schemas } from "../wire.js" */
/** @import { Tone } from "../ui/states.js" */
import { badge } from "../ui/states.js";

export const DELEGATIONS = "/api/a2a/tasks";

/** @type {Record<Schemas["Progress"], [string, Tone]>} */
const STATES = { PENDING: ["At work", "info"], COMPLETED: ["Done", "good"], FAILED: ["Failed", "bad"] };

/** @param {Schemas["Progress"]} status */
export const progressBadge = (status) => badge(...STATES[status]);
