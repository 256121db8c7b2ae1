import { setMaxListeners } from "node:events";
import type { StopCause } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import type { Lease } from "@/server/jobs/lease";
import { announceJob } from "@/server/jobs/wake-job";
import { hasStepsAround } from "@/server/measurements/trial-runs";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import type { Tx } from "@/server/platform/database";
import { asSystem, type Platform } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { createRun, type RunDraft } from "@/server/runs/propose-run";
import { settingsOf } from "@/server/runs/run-settings";
import { runWork } from "@/server/runs/run-work";
import { startWork } from "@/server/work/decide";
import { stopWork } from "@/server/work/stop";
import { driveToEnd } from "@/worker/drivers/drive-job";
import type { Slice } from "@/worker/drivers/driver";

/** One drive of the job that runs some measurements' trials: a measurement's own, or an optimization's. */
export interface TrialDrive {
  platform: Platform;
  lease: Lease;
  slice: Slice;
  /** Aborts once a person has asked the work to stop. */
  stop: AbortSignal;
  /** The measurements whose trials alternate, and which share the cap. */
  ids: string[];
  maxCostUsd: number | null;
}

/** A step could not be finished in this drive: the worker is leaving, or the work must end early. */
export class Interruption extends Error {
  constructor(
    readonly why: StopCause | "leaving",
    /** Where `why` alone does not say which limit it was. */
    readonly reason: string | null = null,
  ) {
    super(`Interrupted: ${why}`);
  }
}

/** Starts a run that is part of larger work. `link` stores its id in the same transaction, so that a crash loses no run. */
export async function startChildRun(
  { platform, lease, slice, stop, ids, maxCostUsd }: TrialDrive,
  subject: Pick<PinnedSubject, "id" | "versionId" | "workflow" | "markdown">,
  { draft, directory }: { draft: RunDraft; directory: string | null },
  link: (tx: Tx, runId: string) => Promise<unknown>,
): Promise<string> {
  if (stop.aborted) throw new Interruption("person");
  if (slice.drain.aborted) throw new Interruption("leaving");
  const own = settingsOf(draft.choices);
  const settings = {
    ...own,
    directory: directory ?? own.directory,
    // These steps look at what another left on the disk.
    host: directory !== null || hasStepsAround(subject.markdown) ? platform.env.host : own.host,
    sharedCap: maxCostUsd === null ? undefined : { parentIds: ids, maxCostUsd },
  };
  if (settings.host !== null) lease.stayOnHost();
  const pinned = {
    ...draft,
    choices: { ...draft.choices, settingsJson: JSON.stringify(settings) },
    serves: own.task && { versionId: subject.versionId, workflow: subject.workflow },
  };
  const ctx = { ...asSystem(platform), drivesOwnWork: slice.isForeground };
  const runId = await lease.writeProgress(async (tx) => {
    const { id } = await startWork(
      ctx,
      tx,
      runLifeCycle,
      await createRun(ctx, tx, pinned, { parentId: subject.id }),
    );
    await link(tx, id);
    return id;
  });
  if (!slice.isForeground) await announceJob(platform, runId);
  return runId;
}

/**
 * Resolves once a run has ended or paused. It is driven here unless another worker has it, so that a measurement
 * never waits for a worker that does not come.
 */
export async function finishChildRun(drive: TrialDrive, runId: string): Promise<RunRow> {
  const { platform, lease, slice, stop } = drive;
  const stopping: Promise<unknown>[] = [];
  const onStop = (): void =>
    void stopping.push(stopWork(asSystem(platform), runWork, { id: runId }).catch(() => undefined));
  if (stop.aborted) onStop();
  else stop.addEventListener("abort", onStop);
  try {
    await driveChildRun({ platform, lease, slice }, runId);
  } finally {
    stop.removeEventListener("abort", onStop);
    await Promise.all(stopping);
  }
  const run = await findRun(platform.db, runId, { evenDeleted: true });
  if (isLive(run.status)) throw new Interruption("leaving");
  if (stop.aborted && run.status === "stopped") throw new Interruption("person");
  if (run.pausedFor === "monthly-cap") throw new Interruption("monthly-cap", run.reason);
  if (run.pausedFor === "daily-cap") throw new Interruption("daily-cap");
  const isOwnCap = run.maxCostUsd !== null && run.pricedCostUsd >= run.maxCostUsd;
  if (run.pausedFor === "cost-cap" && !isOwnCap) throw new Interruption("cost-cap");
  return run;
}

export async function driveChildRun(
  { platform, lease, slice }: Pick<TrialDrive, "platform" | "lease" | "slice">,
  runId: string,
): Promise<void> {
  const leaving = new AbortController();
  const halting = new AbortController();
  const done = new AbortController();
  const follow = (signal: AbortSignal, ...followers: AbortController[]): void => {
    const abort = (): void => followers.forEach((follower) => follower.abort());
    setMaxListeners(0, signal);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { signal: done.signal });
  };
  follow(slice.drain, leaving);
  follow(slice.halt, leaving, halting);
  follow(lease.lost, leaving, halting);
  const own = {
    ...slice,
    durationMs: null,
    drain: leaving.signal,
    halt: halting.signal,
    onProgress: lease.noteProgress,
  };
  await driveToEnd(platform, runId, own).finally(() => done.abort());
}

/** A trial gets one attempt, so a run that has paused is over. Call it once its cause is recorded. */
export async function closeIfPaused(drive: TrialDrive, run: RunRow): Promise<void> {
  if (run.status !== "paused") return;
  await stopWork(asSystem(drive.platform), runWork, run);
  await driveChildRun(drive, run.id);
}
