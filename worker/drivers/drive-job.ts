import { errorMessage } from "@/server/core/errors";
import { claimJob, type Lease, LeaseLostError } from "@/server/jobs/lease";
import { type JobKind, jobTopic } from "@/server/jobs/wake-job";
import { removeLeftDrafts } from "@/server/platform/drafts";
import type { Platform } from "@/server/platform/platform";
import { endCommandsOf } from "@/server/platform/processes";
import type { Driver, Slice } from "./driver";

const MAX_FAULTS = 5;
/** More than of faults, since a deploy or another job may be what kills a worker. */
const MAX_DEATHS = 6;
const FAULT_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;
const BUSY_POLL_MS = 250;

const KEEPS_FAILING = `Its worker died or failed ${MAX_DEATHS} times in a row with no progress, perhaps for lack of memory. The workers' logs have the cause.`;

/** Loaded on demand, so that a process with nothing to drive loads no sandbox and no model SDK. */
const DRIVERS: Record<JobKind, () => Promise<Driver>> = {
  run: async () => (await import("./run/run-driver")).runDriver,
  session: async () => (await import("./session/session-driver")).sessionDriver,
  measurement: async () => (await import("./measurement/measurement-driver")).measurementDriver,
  delivery: async () => (await import("./delivery-driver")).deliveryDriver,
  optimization: async () => (await import("./optimization/optimization-driver")).optimizationDriver,
  merge: async () => (await import("./merge/merge-driver")).mergeDriver,
};

/** "busy": another worker has the job, or will. "more": call again. "later": workers find it when it is due. */
export type DriveResult = "done" | "more" | "busy" | "later";

/** The one way in which any work gets done, whether the local loop, Inngest or a command asks. */
export async function driveJob(platform: Platform, id: string, slice: Slice): Promise<DriveResult> {
  const lease = await claimJob(platform, id);
  if (lease === "busy") return "busy";
  if (lease === "idle") return "done";
  const log = platform.log.child({ job: id, kind: lease.kind });
  const startedAtMs = Date.now();
  log.info({ isTakeover: lease.isTakeover }, "A drive began");
  try {
    await endCommandsOf(platform.env, id);
    await removeLeftDrafts(platform.env);
    if (lease.faults >= MAX_DEATHS) return await giveUp(platform, lease, KEEPS_FAILING);
    const driver = await DRIVERS[lease.kind as JobKind]();
    lease.onProgress = slice.onProgress;
    const result = await driver.drive(platform, lease, slice);
    if (typeof result === "object") {
      await lease.release({ hasMoreWork: true, ...result });
      log.info({ ...result, durationMs: Date.now() - startedAtMs }, "A drive ended, and its job is put off");
      return "later";
    }
    const hasMoreWork = await lease.release({ hasMoreWork: result === "more" });
    log.info({ hasMoreWork, durationMs: Date.now() - startedAtMs }, "A drive ended");
    return hasMoreWork ? "more" : "done";
  } catch (error) {
    if (lease.lost.aborted || error instanceof LeaseLostError) {
      log.warn("A lease was lost");
      await lease.disproveDeath().catch(() => undefined);
    } else await recordFault(platform, lease, error);
    return "busy";
  }
}

/** Drives a job in this process until it has nothing left to do, waiting whenever another worker has it. */
export async function driveToEnd(platform: Platform, id: string, slice: Slice): Promise<void> {
  while (!slice.drain.aborted) {
    const result = await driveJob(platform, id, slice);
    if (result === "done") return;
    if (result !== "more") await platform.signals.wait(jobTopic(id), BUSY_POLL_MS, slice.drain);
  }
}

async function giveUp(platform: Platform, lease: Lease, message: string): Promise<DriveResult> {
  await (await DRIVERS[lease.kind as JobKind]()).giveUp(platform, lease, message);
  return (await lease.release({ hasMoreWork: false })) ? "more" : "done";
}

/** The job stays ready until giving up has worked, or its subject would read as running forever. */
async function recordFault(platform: Platform, lease: Lease, error: unknown): Promise<void> {
  const log = (err: unknown, what: string): void => platform.log.error({ err, job: lease.id }, what);
  log(error, "A drive failed");
  try {
    // From MAX_DEATHS on, it is giving up that has just failed.
    if (lease.faults + 1 >= MAX_FAULTS && lease.faults < MAX_DEATHS) {
      await giveUp(platform, lease, errorMessage(error));
      return;
    }
  } catch (giveUpError) {
    log(giveUpError, "A job could not be given up; that is tried again");
  }
  const delayMs = Math.min(FAULT_BACKOFF_MS * 2 ** lease.faults, LONGEST_BACKOFF_MS);
  await lease
    .release({ hasMoreWork: true, isFault: true, delayMs })
    .catch((releaseError: unknown) =>
      log(releaseError, "A job could not be handed back; its lease will lapse"),
    );
}
