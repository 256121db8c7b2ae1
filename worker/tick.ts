import { forgetGoneWorkers } from "@/server/health/workers";
import { onThisHost } from "@/server/jobs/find-jobs";
import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { forgetOldDeliveries, retryDeliveries } from "@/server/webhooks/retries";
import { jobsWithWorktrees } from "./agents/worktree";

/** Every worker ticks, so a duty must be safe to run in several processes at the same moment. */
const DUTIES: ((platform: Platform) => Promise<unknown>)[] = [
  fireDueSchedules,
  retryDeliveries,
  forgetOldDeliveries,
  wakeJobsWithWorktrees,
  resendLostEvents,
  forgetGoneWorkers,
  eraseExpiredRuns,
];

/** What is due once a minute, whether a timer or Inngest's cron asks. One duty's failure stops no other. */
export async function tick(platform: Platform): Promise<void> {
  for (const duty of DUTIES) {
    await duty(platform).catch((error: unknown) =>
      platform.log.error({ err: error, duty: duty.name }, "A periodic duty failed"),
    );
  }
}

/** A job that was ended while its worker was dead has left them. Its driver turns them into branches. */
async function wakeJobsWithWorktrees(platform: Platform): Promise<void> {
  const { db, env } = platform;
  const ids = await jobsWithWorktrees(env);
  if (ids.length === 0) return;
  await db.job.updateMany({
    where: { id: { in: ids }, state: "idle", ...onThisHost(platform) },
    data: { state: "ready", assignee: null, leaseUntil: await databaseNow(db, env) },
  });
}

/** The local loop needs no events. */
async function resendLostEvents(platform: Platform): Promise<void> {
  if (platform.env.engine !== "inngest") return;
  const { dispatchJobs } = await import("@/server/jobs/dispatch-jobs");
  await dispatchJobs(platform, { evenAssigned: true });
}
