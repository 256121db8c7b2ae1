import type { Pause } from "@/server/core/agents/agent-outcome";
import { planQuotaWait, type QuotaWait, quotaWaitOf } from "@/server/core/runs/quota-wait";
import { formatDuration } from "@/server/core/text/format";
import { storableText } from "@/server/core/text/text";
import type { Lease } from "@/server/jobs/lease";
import type { Tx } from "@/server/platform/database";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import type { Later } from "@/worker/drivers/driver";

/** Puts off a run that may wait for its quota, or gives the pause that it ends with. A trial never waits. */
export async function waitForQuota(lease: Lease, driven: RunRow, pause: Pause): Promise<Later | Pause> {
  const limitMs = settingsOf(driven).waitForQuotaMs;
  if (pause.cause !== "quota" || !limitMs || driven.parentId !== null) return pause;
  const because = (why: string): Pause => ({ ...pause, message: `${why} ${pause.message}` });
  return lease.write(async (tx) => {
    const run = await findRun(tx, lease.id, { evenDeleted: true });
    if (run.status !== "running") return pause;
    const nowMs = Date.now();
    const wait = planQuotaWait(run, { ...pause, message: storableText(pause.message) }, limitMs, nowMs);
    const limit = formatDuration(limitMs);
    if (wait === "expired") return because(`The run waited ${limit} for quota.`);
    if (wait === "resets-too-late")
      return because(`The reset is later than the ${limit} that the run may wait.`);
    await store(tx, run, wait);
    return { delayMs: wait.retryAtMs - nowMs };
  });
}

/** Shows that a run which was waiting is at work again. */
export async function leaveQuotaWait(lease: Lease, run: RunRow): Promise<RunRow> {
  const wait = quotaWaitOf(run);
  if (!wait?.retryAtMs) return run;
  return lease.write(async (tx) => {
    await store(tx, run, { ...wait, retryAtMs: null });
    return findRun(tx, run.id, { evenDeleted: true });
  });
}

async function store(tx: Tx, { id }: RunRow, wait: QuotaWait): Promise<void> {
  const data = { quotaWaitJson: JSON.stringify(wait), revision: { increment: 1 } };
  await tx.run.updateMany({ where: { id }, data });
}
