// Days as `YYYY-MM-DD`. A day has no time zone, so arithmetic on one is done in UTC.

const DAY_MS = 86_400_000;

/** The day in UTC. @param {number} ms */
export const utcDay = (ms) => new Date(ms).toISOString().slice(0, 10);
/** The day where the person is. @param {number} ms */
export const localDay = (ms) => utcDay(ms - new Date(ms).getTimezoneOffset() * 60_000);
export const today = () => localDay(Date.now());
/** When the day begins where the person is. @param {string} date */
export const midnight = (date) => new Date(`${date}T00:00`);

/** @param {string} date @param {number} days */
export const daysAfter = (date, days) => utcDay(Date.parse(date) + days * DAY_MS);
/** Both ends count. @param {string} from @param {string} to */
export const daysIn = (from, to) => (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
/** @param {string} from @param {number} length */
export const daysFrom = (from, length) => Array.from({ length }, (_, at) => daysAfter(from, at));

/** @param {string} date @param {Intl.DateTimeFormatOptions} options */
export const spoken = (date, options) => new Date(date).toLocaleDateString(undefined, { ...options, timeZone: "UTC" });

const DAY_NAMES = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});
/** @param {string} date */
export const dayName = (date) => DAY_NAMES.format(new Date(date));
/** @param {string} from @param {string} to */
export const spanName = (from, to) =>
  from === to ? dayName(from) : DAY_NAMES.formatRange(new Date(from), new Date(to));
