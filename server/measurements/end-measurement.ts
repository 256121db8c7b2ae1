import { isMusterError } from "@/server/core/errors";
import { fromStored } from "@/server/core/json";
import type {
  MeasurementDetail,
  MeasurementStatus,
  StopCause,
} from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import type { Tx } from "@/server/platform/database";
import { asSystem, type Platform } from "@/server/platform/platform";
import { runWork } from "@/server/runs/run-work";
import { announceEnding } from "@/server/work/announce";
import type { Write } from "@/server/work/definition";
import { stopWork } from "@/server/work/stop";
import { transitionWork } from "@/server/work/transition";
import { recountTrials } from "./count-trials";
import { judgeSchedule } from "@/server/measurements/drift/judge-drift";
import { findMeasurement, type MeasurementRow, sidesOf } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { toMeasurementDetail } from "./read-measurement";
import { writeResultFile } from "./result-files";

/** How many of a workflow's measurements the leaderboard reads, for its trend. */
export const TREND_LENGTH = 30;

export interface MeasurementEnding {
  status: MeasurementStatus;
  reason?: string | null;
  stoppedFor?: StopCause | null;
}

/** Asks every unfinished run of these measurements to stop, and gives those that a worker has yet to end. */
export async function stopOpenRuns(platform: Platform, ids: string[]): Promise<string[]> {
  const open = await platform.db.run.findMany({
    where: { parentId: { in: ids }, status: { in: ["running", "stopping", "paused"] } },
    select: { id: true },
  });
  const runs = await Promise.all(open.map((run) => stopWork(asSystem(platform), runWork, run)));
  return runs.filter((run) => isLive(run.status)).map((run) => run.id);
}

/** Ends a measurement whose runs have all ended. A Stop that came first wins. */
export async function endMeasurement(
  platform: Platform,
  write: Write,
  id: string,
  ending: MeasurementEnding,
): Promise<void> {
  const before = await findMeasurement(platform.db, id);
  if (!isLive(before.status)) return;
  await write(async (tx) => {
    for (const side of sidesOf(before)) await closeOpenTrials(tx, side);
  });
  const change = finalChange(before, ending);
  const { status, reason = null, stoppedFor = null } = change;
  const endedAt = before.endedAt ?? new Date();
  const counted = await findMeasurement(platform.db, id);
  const ended = { ...counted, status, reason, stoppedFor, endedAt, revision: counted.revision + 1 };
  // The file comes first, so that whoever sees the status also finds the results.
  const fileProblem =
    before.parentId === null
      ? await writeResults(platform, await toMeasurementDetail(platform, ended))
      : null;

  const hasEnded = await write(async (tx) => {
    const now = await findMeasurement(tx, id);
    if (now.status !== before.status) return false;
    const entrants = now.peerIds === null ? [id] : sidesOf(now);
    if (status === "completed" && now.parentId === null)
      for (const entrant of entrants) await enterLeaderboard(tx, await findMeasurement(tx, entrant));
    await transitionWork(tx, measurementLifeCycle, now, {
      status,
      reason: [reason, fileProblem].filter(Boolean).join(" "),
      columns: { stoppedFor, endedAt, returnsToJson: null },
    });
    if (now.scheduleId !== null) await judgeSchedule(tx, now.scheduleId, id);
    return true;
  });
  if (!hasEnded) return endMeasurement(platform, write, id, ending);
  await announceEnding(platform, measurementLifeCycle, before);
}

function finalChange(
  { status, reason, returnsToJson }: MeasurementRow,
  ending: MeasurementEnding,
): MeasurementEnding {
  if (returnsToJson !== null) return fromStored<MeasurementEnding>(returnsToJson);
  return status === "stopping" ? { status: "stopped", reason, stoppedFor: "person" } : ending;
}

/** A task that was cut short says nothing about the workflow, so it is not counted. One that ended is. */
export async function closeOpenTrials(tx: Tx, measurementId: string): Promise<void> {
  const open = { measurementId, outcome: null };
  const endedAt = new Date();
  await tx.trial.deleteMany({ where: { ...open, task: null } });
  await tx.trial.updateMany({
    where: { ...open, verification: { in: ["skipped", "refuted"] } },
    data: { outcome: "failed", endedAt },
  });
  await tx.trial.updateMany({
    where: open,
    data: {
      outcome: "unverified",
      verification: "error",
      reason: "It was stopped before it was verified.",
      endedAt,
    },
  });
  await recountTrials(tx, measurementId);
}

/** Gives the reason why results.json could not be written, which does not undo the measurement. */
export async function writeResults(platform: Platform, view: MeasurementDetail): Promise<string | null> {
  const { projectId, workflow, runs } = view;
  const newer = { projectId, workflow, parentId: null, versionId: { not: null }, status: "completed" };
  const endedLater = { endedAt: { gt: new Date(view.endedAt ?? Date.now()) } };
  if (runs === 0 || (await platform.db.measurement.count({ where: { ...newer, ...endedLater } })) > 0)
    return null;
  try {
    await writeResultFile(platform, "results.json", view);
    return null;
  } catch (error) {
    if (isMusterError(error)) return error.message;
    throw error;
  }
}

async function enterLeaderboard(tx: Tx, measurement: MeasurementRow): Promise<void> {
  const { id, projectId, workflow, variant, recency } = measurement;
  if (recency !== null) return;
  const where = { projectId, workflow, variant, recency: { lt: TREND_LENGTH } };
  await tx.measurement.updateMany({ where, data: { recency: { increment: 1 } } });
  await tx.measurement.updateMany({ where: { id }, data: { recency: 0 } });
}
