import { setTimeout as sleep } from "node:timers/promises";
import { ZodError } from "zod";
import { describeFullDisk, errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import { describeIssues } from "@/server/core/validate";
import { readEnvironment } from "@/server/platform/environment";
import { plain, printProgress } from "./output";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;
const MISTAKES = [TypeError, RangeError, ReferenceError, SyntaxError];

interface Patience {
  /** By default twice the wait for a provider, since a server that restarts may have to build first. */
  limitMs?: number;
  /** Ends the waiting early. */
  signal?: AbortSignal;
}

/** Repeats a step, which must be safe to repeat, while the database, the disk or the server fails it. */
export async function outlast<Result>(
  step: () => Promise<Result>,
  { limitMs = 2 * readEnvironment().outageMs, signal }: Patience = {},
): Promise<Result> {
  // The sum of the delays, to which a machine that sleeps adds nothing.
  let waitedMs = 0;
  let told = "";
  while (true) {
    try {
      return await step();
    } catch (error) {
      if (!mayPass(error) || waitedMs >= limitMs || signal?.aborted) throw error;
      const cause = describeCause(error);
      if (cause !== told) printProgress(`… Trying again after a fault: ${plain(cause)}`);
      told = cause;
    }
    const delayMs = Math.min(Math.max(waitedMs, FIRST_DELAY_MS), LONGEST_DELAY_MS);
    await sleep(delayMs, undefined, { signal }).catch(() => undefined);
    waitedMs += delayMs;
  }
}

/** Neither a refusal nor a mistake in a program. The drivers of two databases fail in too many ways to list. */
export function mayPass(thrown: unknown): boolean {
  const error = unwrap(thrown);
  if (isMusterError(error)) return error.code === "unavailable";
  const origin = error instanceof Error ? (error.cause ?? error) : error;
  return !MISTAKES.some((mistake) => origin instanceof mistake);
}

/** Prisma's messages quote the query first, and end with the cause. */
export function describeCause(thrown: unknown): string {
  const error = unwrap(thrown);
  if (isMusterError(error)) return error.message;
  return describeFullDisk(error) ?? errorMessage(error).trim().split("\n").at(-1) ?? "";
}

/** tRPC wraps what a procedure throws. */
export function unwrap(error: unknown): unknown {
  const cause = error instanceof Error ? error.cause : undefined;
  if (cause instanceof ZodError) return new MusterError("invalid-input", describeIssues(cause.issues));
  return isMusterError(cause) ? cause : error;
}
