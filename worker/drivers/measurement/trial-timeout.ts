import type { Platform } from "@/server/platform/platform";

const WAITING_RECHECK_MS = 1000;

/**
 * Resolves to true once a run has worked for `timeoutMs`, or to false when `ended` aborts. Like an agent's own
 * deadline it leaves out waits, such as for a provider that is down.
 */
export async function awaitTimeout(
  { db, signals }: Pick<Platform, "db" | "signals">,
  { runId, timeoutMs }: { runId: string; timeoutMs: number },
  ended: AbortSignal,
): Promise<boolean> {
  let [elapsedMs, leftMs] = [0, timeoutMs];
  while (leftMs > 0) {
    await signals.wait("", leftMs, ended);
    if (ended.aborted) return false;
    elapsedMs += leftMs;
    const { _max, _count } = await db.agentCall.aggregate({
      where: { runId },
      _max: { waitedMs: true },
      _count: { waitingFor: true },
    });
    leftMs = _count.waitingFor > 0 ? WAITING_RECHECK_MS : timeoutMs + (_max.waitedMs ?? 0) - elapsedMs;
  }
  return true;
}
