import { type Figures, figuresSchema } from "@/server/core/measurements/measurement-view";
import { LOOK_EVERY, sequentialVerdict } from "@/server/core/statistics/verdicts";
import type { Lease } from "@/server/jobs/lease";
import { compareFigures } from "@/server/measurements/compare-measurements";
import { planMoreTrials } from "@/server/measurements/count-trials";
import { endMeasurement, reopenedSchema, stopOpenRuns } from "@/server/measurements/end-measurement";
import {
  findMeasurement,
  measurementSettings,
  mostRunsPerSide,
} from "@/server/measurements/find-measurement";
import type { Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import type { Driver, Slice } from "@/worker/drivers/driver";
import { endSetups } from "@/worker/drivers/shared/setup-processes";
import { roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import { askAboutUnsure } from "./category-opinion";
import { finishMeasurement, runTrials } from "./run-trials";
import { driveLibrary } from "./drive-library";

export const measurementDriver: Driver = { drive: driveMeasurement, giveUp: failMeasurement };

async function driveMeasurement(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more"> {
  const { db } = platform;
  const stopping = new AbortController();
  lease.onWake(async () => {
    if ((await findMeasurement(db, lease.id)).status !== "running") stopping.abort();
  });
  const measurement = await findMeasurement(db, lease.id);
  const { id, status, maxCostUsd, returnsToJson } = measurement;
  const drive = { platform, lease, slice, stop: stopping.signal, ids: sidesOf(measurement), maxCostUsd };
  if (status !== "running") return finishMeasurement(drive, id, { status: "stopped" });
  if (returnsToJson !== null && fromStored(reopenedSchema, returnsToJson).asksModel)
    return (await askAboutUnsure(drive)) === "more"
      ? "more"
      : finishMeasurement(drive, id, { status: "completed" });

  while (true) {
    const ending = await (measurementSettings(measurement).library
      ? driveLibrary(drive, { isReopened: returnsToJson !== null })
      : runTrials(drive));
    if (ending === "more") return "more";
    if (ending.status !== "completed" || roleOf(measurement).name !== "settlement" || returnsToJson !== null)
      return finishMeasurement(drive, id, ending);
    const runsLeft = mostRunsPerSide(measurement) - (await findMeasurement(db, id)).plannedRuns;
    const reason = await judgeSettlement(db, drive.ids, runsLeft <= 0);
    if (reason !== null) return finishMeasurement(drive, id, { ...ending, reason });
    await lease.write((tx) => planMoreTrials(tx, drive.ids, Math.min(runsLeft, LOOK_EVERY)));
    if (slice.durationMs !== null) return "more";
  }
}

/** The verdict in a sentence, or null while the sequential rule asks for more trials. */
async function judgeSettlement(db: Tx, ids: string[], isExhausted: boolean): Promise<string | null> {
  const [before, after] = await Promise.all(ids.map((id) => readSide(db, id)));
  if (!before || !after) return null;
  if (!isExhausted && sequentialVerdict(before.passes, after.passes) === null) return null;
  return compareFigures(before.figures, after.figures).summary;
}

async function readSide(db: Tx, measurementId: string): Promise<{ figures: Figures; passes: boolean[] }> {
  const { figuresJson } = await findMeasurement(db, measurementId);
  const trials = await db.trial.findMany({
    where: { measurementId, outcome: { in: ["passed", "failed"] } },
    select: { outcome: true },
    orderBy: { index: "asc" },
  });
  return {
    figures: fromStored(figuresSchema, figuresJson),
    passes: trials.map(({ outcome }) => outcome === "passed"),
  };
}

async function failMeasurement(platform: Platform, lease: Lease, message: string): Promise<void> {
  const ids = sidesOf(await findMeasurement(platform.db, lease.id));
  await stopOpenRuns(platform, ids);
  await endSetups(platform, ids);
  const reason = `Muster could not go on with this measurement. Its trials so far are kept. ${message}`;
  await endMeasurement(platform, (change) => lease.write(change), lease.id, { status: "failed", reason });
}
