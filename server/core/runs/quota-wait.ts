import { z } from "zod";
import { fromStored, storedObject } from "@/server/core/stored";
import { MINUTE_MS } from "@/server/core/time";

const FIRST_PROBE_MS = 5000;
const LONGEST_PROBE_MS = 15 * MINUTE_MS;
/** A short wait still gets several tries. */
const FIRST_PROBE_SHARE = 1 / 8;
/** The provider's clock is not ours. */
const RESET_MARGIN_MS = 500;

const quotaWaitSchema = storedObject({
  /** Resume begins a new wait, and so does a model call that was served. */
  attempt: z.number(),
  turns: z.number(),
  message: z.string(),
  sinceMs: z.number(),
  untilMs: z.number(),
  refusals: z.number(),
  /** Null while the run is trying again. */
  retryAtMs: z.number().nullable(),
  isStated: z.boolean(),
});
export type QuotaWait = z.infer<typeof quotaWaitSchema>;

/** A running run that no worker holds, because its provider's allowance is spent. */
export interface QuotaWaitView {
  /** What the provider said. */
  message: string;
  retryAt: string;
  /** `retryAt` is the reset that the provider named, and no guess. */
  isStated: boolean;
  /** It pauses if the allowance is still spent then. */
  until: string;
}

interface WaitingRun {
  status: string;
  attempt: number;
  turns: number;
  quotaWaitJson: string | null;
}

/** The wait that the run is in, also while it tries again. */
export function quotaWaitOf({ status, attempt, turns, quotaWaitJson }: WaitingRun): QuotaWait | null {
  if (status !== "running" || quotaWaitJson === null) return null;
  const wait = fromStored(quotaWaitSchema, quotaWaitJson);
  return wait.attempt === attempt && wait.turns === turns ? wait : null;
}

export function viewQuotaWait(run: WaitingRun): QuotaWaitView | null {
  const wait = quotaWaitOf(run);
  if (!wait?.retryAtMs) return null;
  const { message, retryAtMs, isStated, untilMs } = wait;
  return {
    message,
    retryAt: new Date(retryAtMs).toISOString(),
    isStated,
    until: new Date(untilMs).toISOString(),
  };
}

/** When to try again after a refusal, or why the run had better pause. */
export function planQuotaWait(
  run: WaitingRun,
  { message, resetsAtMs }: { message: string; resetsAtMs?: number },
  limitMs: number,
  nowMs: number,
): (QuotaWait & { retryAtMs: number }) | "expired" | "resets-too-late" {
  const { sinceMs, refusals } = quotaWaitOf(run) ?? { sinceMs: nowMs, refusals: 0 };
  const untilMs = sinceMs + limitMs;
  if (nowMs >= untilMs) return "expired";
  if (resetsAtMs !== undefined && resetsAtMs > untilMs) return "resets-too-late";
  const firstMs = Math.min(FIRST_PROBE_MS, limitMs * FIRST_PROBE_SHARE);
  const probeAtMs = nowMs + Math.min(firstMs * 2 ** refusals, LONGEST_PROBE_MS);
  // A provider that keeps naming a moment that is near, or past, is probed like one that names none.
  const statedMs = resetsAtMs === undefined ? 0 : resetsAtMs + RESET_MARGIN_MS;
  const isStated = statedMs > (refusals === 0 ? nowMs : probeAtMs);
  const retryAtMs = Math.ceil(isStated ? statedMs : Math.min(probeAtMs, untilMs));
  const { attempt, turns } = run;
  return { attempt, turns, message, sinceMs, untilMs, refusals: refusals + 1, retryAtMs, isStated };
}

/** `showTime` writes a time for whoever reads it. */
export function describeQuotaWait(wait: QuotaWaitView, showTime: (time: string) => string = String): string {
  return wait.isStated
    ? `Waiting until ${showTime(wait.retryAt)}, when the quota resets. The run then goes on by itself.`
    : `Waiting for quota. The run tries again at ${showTime(wait.retryAt)}, and keeps trying until ${showTime(wait.until)}.`;
}

/** In the reader's zone, with the date unless that is today. */
export function formatLocalTime(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString("en-US", { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}
