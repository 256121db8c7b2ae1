import { z } from "zod";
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
import { roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import {
  findMeasurement,
  type MeasurementEnding,
  measurementEndingSchema,
  type MeasurementRow,
} from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { enterLeaderboard, ranCurrentCode, writeResultFiles } from "./standing";
import { readLibraryEndings, storeLibraryEndings } from "./library-endings";

/** What a reopened measurement returns to. With `asksModel`, it only asks a model about its unsure categories. */
export const reopenedSchema = measurementEndingSchema.extend({ asksModel: z.boolean().default(false) });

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
  // The files come first, so that whoever sees the status also finds the results.
  const members = await readLibraryEndings(platform.db, ended);
  const isFirstEnd = before.endedAt === null;
  const ranked: string[] = [];
  let fileProblem: string | null = null;
  for (const row of members ?? [ended]) {
    fileProblem = (await writeResultFiles(platform, row)) ?? fileProblem;
    if (!isFirstEnd || row.status !== "completed" || !(await ranCurrentCode(platform.db, row))) continue;
    ranked.push(...(members === null && roleOf(row).name === "standing" ? sidesOf(row) : [row.id]));
  }

  const hasEnded = await write(async (tx) => {
    const now = await findMeasurement(tx, id);
    if (now.status !== before.status) return false;
    await enterLeaderboard(tx, ranked);
    await transitionWork(tx, measurementLifeCycle, now, {
      status,
      reason: [reason, fileProblem].filter(Boolean).join(" "),
      columns: { stoppedFor, endedAt, returnsToJson: null },
    });
    await storeLibraryEndings(tx, members ?? []);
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
  if (returnsToJson !== null) return fromStored(measurementEndingSchema, returnsToJson);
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
  // Only its Cleanup Command was left.
  await tx.trial.updateMany({
    where: { ...open, verification: "confirmed" },
    data: { outcome: "passed", endedAt },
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
