import { forgetGoneWorkers } from "@/server/health/workers";
import { onThisHost } from "@/server/jobs/find-jobs";
import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { forgetOldDeliveries, retryDeliveries } from "@/server/webhooks/retries";
import { jobsWithWorktrees } from "./agents/worktree";
import { driveJob } from "./drivers/drive-job";
import type { Slice } from "./drivers/driver";
import { tidyWorktrees } from "./drivers/run/tidy-worktrees";
import { eraseExpiredArtifacts } from "@/server/measurements/artifacts";
import { alertBudgets } from "@/server/webhooks/alert-budgets";
import { sweepArtifactFolders } from "./drivers/shared/artifact-folders";

/** Every worker ticks, so a duty must be safe to run in several processes at the same moment. */
const DUTIES: ((platform: Platform) => Promise<unknown>)[] = [
  fireDueSchedules,
  alertBudgets,
  retryDeliveries,
  forgetOldDeliveries,
  resendLostEvents,
  forgetGoneWorkers,
  eraseExpiredRuns,
  eraseExpiredArtifacts,
  sweepArtifactFolders,
  sweepLeftWorktrees,
  tidyWorktrees,
];

/** If the job is resumed at this very moment, its work is left to an ordinary drive. */
const START_NOTHING: Slice = {
  durationMs: 0,
  drain: AbortSignal.abort(),
  halt: AbortSignal.abort(),
  isForeground: false,
};

/** What is due once a minute, whether a timer or Inngest's cron asks. One duty's failure stops no other. */
export async function tick(platform: Platform): Promise<void> {
  for (const duty of DUTIES) {
    await duty(platform).catch((error: unknown) =>
      platform.log.error({ err: error, duty: duty.name }, "A periodic duty failed"),
    );
  }
}

/** A job that ended, or moved on, while its worker here was dead has left them. Its driver puts them away. */
async function sweepLeftWorktrees(platform: Platform): Promise<void> {
  const { db, env, workerId } = platform;
  for (const id of await jobsWithWorktrees(env)) {
    // Reserved for this worker, since one on another host would find nothing to sweep.
    const leaseUntil = new Date((await databaseNow(db, env)).getTime() + env.leaseMs);
    const { count } = await db.job.updateMany({
      where: { id, state: "idle", ...onThisHost(platform) },
      data: { state: "ready", holder: workerId, assignee: null, leaseUntil },
    });
    if (count === 1) await driveJob(platform, id, START_NOTHING);
  }
}

/** The local loop needs no events. */
async function resendLostEvents(platform: Platform): Promise<void> {
  if (platform.env.engine !== "inngest") return;
  const { dispatchJobs } = await import("@/server/jobs/dispatch-jobs");
  await dispatchJobs(platform, { evenAssigned: true });
}
