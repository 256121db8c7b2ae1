import { count } from "@/server/core/text/text";
import { findMeasurement, type MeasurementEnding, ownEndingOf } from "@/server/measurements/find-measurement";
import { workTopic } from "@/server/work/announce";
import type { TrialDrive } from "@/worker/drivers/shared/child-runs";
import { endSetups } from "@/worker/drivers/shared/setup-processes";
import { runTrials, type TrialsEnding } from "./run-trials";

/** Measures one workflow after another, as their servers may want the same port. One that fails stops no other. */
export async function driveLibrary(
  drive: TrialDrive,
  { isReopened }: { isReopened: boolean },
): Promise<TrialsEnding> {
  if (isReopened) return verifyAgain(drive);
  const { platform, lease, ids } = drive;
  let failed = 0;
  for (const id of ids) {
    const known = ownEndingOf(await findMeasurement(platform.db, id));
    const ending = known ?? (await runTrials(drive, [id]));
    if (ending === "more" || ending.status === "stopped") return ending;
    if (ending.status === "failed") failed++;
    if (known) continue;
    await endSetups(platform, [id]);
    const data = { ownEndingJson: JSON.stringify(ending), revision: { increment: 1 } };
    await lease.write((tx) => tx.measurement.updateMany({ where: { id }, data }));
    platform.signals.send(workTopic(lease.id));
    if (drive.slice.durationMs !== null && id !== ids.at(-1)) return "more";
  }
  return summarize(failed, ids.length);
}

async function verifyAgain(drive: TrialDrive): Promise<TrialsEnding> {
  const { platform, ids } = drive;
  for (const id of ids) {
    if ((await platform.db.trial.count({ where: { measurementId: id, outcome: null } })) === 0) continue;
    const ending = await runTrials(drive, [id]);
    if (ending === "more" || ending.status === "stopped") return ending;
    await endSetups(platform, [id]);
  }
  return { status: "completed" };
}

function summarize(failed: number, total: number): MeasurementEnding {
  if (failed === 0) return { status: "completed" };
  return { status: "failed", reason: `${failed} of ${count(total, "workflow")} could not be measured.` };
}
