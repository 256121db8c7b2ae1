import { AwakeTimer } from "@/server/platform/awake-time";
import type { Tx } from "@/server/platform/database";

const WAITING_RECHECK_MS = 1000;

/**
 * Resolves to true once a run has worked for `timeoutMs`, or to false when `ended` aborts. Like an agent's own
 * deadline it leaves out waits, such as for a provider that is down, and time in which the machine slept.
 */
export async function awaitTimeout(
  db: Tx,
  { runId, timeoutMs }: { runId: string; timeoutMs: number },
  ended: AbortSignal,
  wait = waitAwake,
): Promise<boolean> {
  let [elapsedMs, leftMs] = [0, timeoutMs];
  while (leftMs > 0) {
    await wait(leftMs, ended);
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

function waitAwake(delayMs: number, abort: AbortSignal): Promise<void> {
  if (abort.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      timer.clear();
      abort.removeEventListener("abort", finish);
      resolve();
    };
    const timer = new AwakeTimer(delayMs, finish);
    abort.addEventListener("abort", finish);
  });
}
