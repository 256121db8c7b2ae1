export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** As in "2026-01-31". Days are UTC, so that workers in different time zones count the same day. */
export function utcDay(time: Date): string {
  return time.toISOString().slice(0, 10);
}
