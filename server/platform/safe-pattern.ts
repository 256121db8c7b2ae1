import { createContext, Script } from "node:vm";

export const PATTERN_TIME_LIMIT_MS = 500;
export const TOO_SLOW = Symbol("too slow");

const context = createContext();
const call = new Script("work()");

/**
 * Runs synchronous work that applies a user's regular expression, and cuts it off at the time limit.
 * The script is no sandbox: its timeout is just Node's only way to interrupt a match that backtracks.
 */
export function withinPatternLimit<Result>(work: () => Result): Result | typeof TOO_SLOW {
  context.work = work;
  try {
    return call.runInContext(context, { timeout: PATTERN_TIME_LIMIT_MS }) as Result;
  } catch (error) {
    // The timeout's error belongs to the other context, so it is no instance of this one's Error.
    const code = (error as { code?: unknown } | null)?.code;
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || error instanceof RangeError) return TOO_SLOW;
    throw error;
  } finally {
    context.work = undefined;
  }
}

/** The text that a user's pattern matches. A pattern that is too slow matches nothing. */
export function searchSafely(
  { pattern, flags }: { pattern: string; flags: string },
  text: string,
): string | null {
  const found = withinPatternLimit(() => new RegExp(pattern, flags).exec(text)?.[0] ?? null);
  return found === TOO_SLOW ? null : found;
}
