import { MusterError } from "@/server/core/errors";
import { TrialCounter } from "@/server/measurements/count-trials";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { type PinnedSubject, readPinnedSubject } from "@/server/measurements/pinned-subject";
import { takeSnapshot } from "@/server/measurements/snapshots";
import { directoryWith } from "@/server/projects/project-directory";
import type { TrialDrive } from "@/worker/drivers/shared/child-runs";
import { runSetup } from "./setup-command";
import { TrialPlaces } from "./trial-places";
import { runPrerequisites } from "./run-prerequisites";

/** One measurement of a drive, ready for trials. */
export interface Side {
  subject: PinnedSubject;
  places: TrialPlaces;
  counter: TrialCounter;
  /** The trials that it has not started, lowest first. */
  unstarted: number[];
}

/** Records the project's files and runs the prerequisites and the Setup Command, each only once. */
export async function prepareSide(drive: TrialDrive, id: string): Promise<Side> {
  const { platform, lease, slice, stop } = drive;
  const { db } = platform;
  const row = await findMeasurement(db, id);
  const pinned = await readPinnedSubject(db, id);
  const trials = await db.trial.findMany({ where: { measurementId: id }, select: { index: true } });
  const isFresh =
    trials.length === 0 && row.setupRunId === null && row.requiredJson === null && row.filesHash === null;
  const subject = isFresh ? await withSnapshot(drive, pinned) : pinned;
  const places = new TrialPlaces(platform, subject, AbortSignal.any([stop, slice.halt, lease.lost]));
  if (trials.length === 0 && row.setupRunId === null) await runPrerequisites(drive, subject, places);
  if (trials.length === 0) await runSetup(drive, { subject, places }, row.setupRunId);
  const where = { id: { in: drive.ids }, returnsToJson: { not: null } };
  const isVerifyingAgain = (await db.measurement.count({ where })) > 0;
  const started = new Set(trials.map(({ index }) => index));
  const planned = Array.from({ length: isVerifyingAgain ? 0 : row.plannedRuns }, (_, at) => at + 1);
  return {
    subject,
    places,
    counter: new TrialCounter(id),
    unstarted: planned.filter((index) => !started.has(index)),
  };
}

async function withSnapshot({ platform, lease }: TrialDrive, subject: PinnedSubject): Promise<PinnedSubject> {
  const { id, settings, project } = subject;
  const directory = settings.run.directory ?? (await directoryWith(platform, project, subject.snapshot));
  const taken = await takeSnapshot(directory, subject.snapshot).catch((error: unknown) => {
    // Without worktrees only a later comparison needs it, so a file that git cannot read must not stop the trials.
    if (settings.worktree || settings.atSnapshot) throw error;
    return null;
  });
  if (!taken && (settings.worktree || settings.atSnapshot))
    throw new MusterError("not-found", `The commit that its trials start from is no longer in ${directory}.`);
  if (taken) await lease.write((tx) => tx.measurement.updateMany({ where: { id }, data: taken }));
  return { ...subject, snapshot: taken?.snapshot ?? null };
}
