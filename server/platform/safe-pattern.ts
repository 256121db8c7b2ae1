import { createContext, Script } from "node:vm";
import { startBusyStopwatch } from "./awake-time";

export const PATTERN_TIME_LIMIT_MS = 500;
export const TOO_SLOW = Symbol("too slow");

const MAX_TRIES = 4;

const context = createContext();
const call = new Script("work()");

/**
 * Runs synchronous work that applies a user's regular expression, and cuts it off at the time limit.
 * The script is no sandbox: its timeout is just Node's only way to interrupt a match that backtracks. That timeout
 * goes by the clock, so work that hardly had the processor, on a loaded or sleeping machine, is run again.
 */
export function withinPatternLimit<Result>(
  work: () => Result,
  limitMs = PATTERN_TIME_LIMIT_MS,
): Result | typeof TOO_SLOW {
  const readBusyMs = startBusyStopwatch();
  for (let tries = 0; tries < MAX_TRIES && readBusyMs() < limitMs / 2; tries++) {
    context.work = work;
    try {
      return call.runInContext(context, { timeout: limitMs }) as Result;
    } catch (error) {
      if (error instanceof RangeError) break;
      // The timeout's error belongs to the other context, so it is no instance of this one's Error.
      if ((error as { code?: unknown } | null)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    } finally {
      context.work = undefined;
    }
  }
  return TOO_SLOW;
}

/** The text that a user's pattern matches. A pattern that is too slow matches nothing. */
export function searchSafely(
  { pattern, flags }: { pattern: string; flags: string },
  text: string,
): string | null {
  const found = withinPatternLimit(() => new RegExp(pattern, flags).exec(text)?.[0] ?? null);
  return found === TOO_SLOW ? null : found;
}
