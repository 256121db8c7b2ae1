import { findOrphanedJobs, onThisHost } from "@/server/jobs/find-jobs";
import { ANY_JOB_TOPIC } from "@/server/jobs/wake-job";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "./active-drives";
import { repeat } from "./repeat";
import { tick } from "./tick";

const POLL_INTERVAL_MS = 400;
const MINUTE_MS = 60_000;
/** A timer may fire a little early, and would then miss what is due on the minute. */
const TICK_LAG_MS = 100;

/** Drives every job that has work and no holder, and ticks on the minute, until the worker leaves. */
export async function runLocalLoop(platform: Platform, drives: ActiveDrives): Promise<void> {
  const failure = "The worker could not reach the database";
  const until = drives.leaving;
  const driveOrphans = async (): Promise<void> => {
    for (const id of await findOrphanedJobs(platform, onThisHost(platform)))
      drives.drive(id).catch((error: unknown) => platform.log.error({ err: error, job: id }, failure));
  };
  const untilNextMinuteMs = (): number => MINUTE_MS - (Date.now() % MINUTE_MS) + TICK_LAG_MS;
  await Promise.all([
    repeat(
      platform,
      { failure, until, topic: ANY_JOB_TOPIC, intervalMs: () => POLL_INTERVAL_MS },
      driveOrphans,
    ),
    repeat(platform, { failure, until, intervalMs: untilNextMinuteMs }, () => tick(platform)),
  ]);
}
