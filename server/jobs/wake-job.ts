import type { WorkKind } from "@/server/core/work/work-kind";
import { databaseNow, type Tx } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";

export type JobKind = WorkKind | "session" | "delivery";

export interface JobRef {
  id: string;
  kind: JobKind;
  /** The host that has its files, or null when any worker will do. */
  host: string | null;
}

export const ANY_JOB_TOPIC = "jobs";

export function jobTopic(id: string): string {
  return `job:${id}`;
}

/**
 * Marks a job as having work to do, or tells its holder to look again. Call it in the transaction that makes the
 * work, before changing the subject: a holder locks the job first too, so the two cannot deadlock.
 */
export async function wakeJob(ctx: Context, tx: Tx, job: JobRef): Promise<void> {
  const now = await databaseNow(tx, ctx.env);
  const isOwn = ctx.drivesOwnWork === true && (job.host === null || job.host === ctx.env.host);
  const reservation = { holder: ctx.workerId, leaseUntil: new Date(now.getTime() + ctx.env.leaseMs) };
  await markJobReady(tx, job, isOwn ? reservation : { holder: null, leaseUntil: now });
}

/** `wakeJob` for a caller that has only a transaction. If this machine's clock is fast, the job waits that long. */
export async function markJobReady(
  tx: Tx,
  job: JobRef,
  claim: { holder: string | null; leaseUntil: Date } = { holder: null, leaseUntil: new Date() },
): Promise<void> {
  const ready = { state: "ready", ...claim, assignee: null, faults: 0 };
  const { state, wakes } = await tx.job.upsert({
    where: { id: job.id },
    create: { ...job, ...ready },
    update: { wakes: { increment: 1 } },
    select: { state: true, wakes: true },
  });
  // A new job has had no wakes, and is ready already.
  if (state !== "held" && wakes > 0) await tx.job.updateMany({ where: { id: job.id }, data: ready });
}

/** After the commit, lets workers know sooner than their next look at the database. */
export async function announceJob(platform: Platform, id: string): Promise<void> {
  platform.signals.send(jobTopic(id));
  platform.signals.send(ANY_JOB_TOPIC);
  if (platform.env.engine !== "inngest") return;
  const { dispatchJob } = await import("./dispatch-jobs");
  await dispatchJob(platform, id).catch((error: unknown) =>
    platform.log.warn(
      { err: error, job: id },
      "Inngest did not take a wake event. A worker will send it again",
    ),
  );
}
