import { errorMessage } from "@/server/core/errors";
import type { Platform } from "@/server/platform/platform";

interface Repetition {
  /** What is logged when a pass throws. */
  failure: string;
  /** The time from the start of one pass to the next. */
  intervalMs: () => number;
  /** A signal on this topic starts the next pass sooner. */
  topic?: string;
  until: AbortSignal;
}

/** Calls `pass` again and again. An outage is logged when it begins, and not at every pass. */
export async function repeat(
  { log, signals }: Platform,
  { failure, intervalMs, topic = "", until }: Repetition,
  pass: () => Promise<unknown>,
): Promise<void> {
  let lastFailure: string | null = null;
  while (!until.aborted) {
    const next = signals.wait(topic, intervalMs(), until);
    try {
      await pass();
      lastFailure = null;
    } catch (error) {
      if (errorMessage(error) !== lastFailure) log.error({ err: error }, failure);
      lastFailure = errorMessage(error);
    }
    await next;
  }
}
