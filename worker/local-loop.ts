import { findOrphanedJobs, onThisHost } from "@/server/jobs/find-jobs";
import { ANY_JOB_TOPIC } from "@/server/jobs/wake-job";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "./active-drives";

const POLL_INTERVAL_MS = 400;

/** Drives every job that has work and no holder, until the worker leaves. */
export async function runLocalLoop(platform: Platform, drives: ActiveDrives): Promise<void> {
  const report = (error: unknown): void =>
    platform.log.error({ err: error }, "The worker could not reach the database");
  while (!drives.leaving.aborted) {
    const nextLook = platform.signals.wait(ANY_JOB_TOPIC, POLL_INTERVAL_MS, drives.leaving);
    try {
      for (const id of await findOrphanedJobs(platform, onThisHost(platform))) drives.drive(id).catch(report);
    } catch (error) {
      report(error);
    }
    await nextLook;
  }
}
