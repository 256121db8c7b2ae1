import { errorMessage } from "@/server/core/errors";
import { claimJob, type Lease, LeaseLostError } from "@/server/jobs/lease";
import { type JobKind, jobTopic } from "@/server/jobs/wake-job";
import { removeLeftDrafts } from "@/server/platform/drafts";
import type { Platform } from "@/server/platform/platform";
import { endCommandsOf } from "@/server/platform/processes";
import type { Driver, Slice } from "./driver";

const MAX_FAULTS = 5;
const FAULT_BACKOFF_MS = 1000;
const BUSY_POLL_MS = 250;

/** Loaded on demand, so that a process with nothing to drive loads no sandbox and no model SDK. */
const DRIVERS: Record<JobKind, () => Promise<Driver>> = {
  run: async () => (await import("./run/run-driver")).runDriver,
  session: async () => (await import("./session/session-driver")).sessionDriver,
  measurement: async () => (await import("./measurement/measurement-driver")).measurementDriver,
  delivery: async () => (await import("./delivery-driver")).deliveryDriver,
  optimization: async () => (await import("./optimization/optimization-driver")).optimizationDriver,
};

/** "busy": another worker has the job, or will. "more": call again. */
export type DriveResult = "done" | "more" | "busy";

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
    const driver = await DRIVERS[lease.kind as JobKind]();
    const result = await driver.drive(platform, lease, slice);
    const hasMoreWork = await lease.release({ hasMoreWork: result === "more" });
    log.info({ hasMoreWork, durationMs: Date.now() - startedAtMs }, "A drive ended");
    return hasMoreWork ? "more" : "done";
  } catch (error) {
    if (lease.lost.aborted || error instanceof LeaseLostError) log.warn("A lease was lost");
    else await recordFault(platform, lease, error);
    return "busy";
  }
}

/** Drives a job in this process until it has nothing left to do, waiting whenever another worker has it. */
export async function driveToEnd(platform: Platform, id: string, slice: Slice): Promise<void> {
  while (!slice.drain.aborted) {
    const result = await driveJob(platform, id, slice);
    if (result === "done") return;
    if (result === "busy") await platform.signals.wait(jobTopic(id), BUSY_POLL_MS, slice.drain);
  }
}

async function recordFault(platform: Platform, lease: Lease, error: unknown): Promise<void> {
  platform.log.error({ err: error, job: lease.id }, "A drive failed");
  const isHopeless = lease.faults + 1 >= MAX_FAULTS;
  try {
    try {
      if (isHopeless)
        await (await DRIVERS[lease.kind as JobKind]()).giveUp(platform, lease, errorMessage(error));
    } finally {
      await lease.release({
        hasMoreWork: !isHopeless,
        isFault: true,
        delayMs: FAULT_BACKOFF_MS * 2 ** lease.faults,
      });
    }
  } catch (releaseError) {
    platform.log.error(
      { err: releaseError, job: lease.id },
      "A job could not be handed back; its lease will lapse",
    );
  }
}
