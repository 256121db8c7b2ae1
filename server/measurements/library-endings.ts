/** The measurements of a library share one status while it runs. When it ends, each takes its own. */
import { sidesOf } from "@/server/core/measurements/measurement-role";
import { storableText } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { findMeasurement, type MeasurementRow, measurementSettings, ownEndingOf } from "./find-measurement";

/** Null unless `ended` leads a library. One whose trials did not all run ends as `ended` does. */
export async function readLibraryEndings(tx: Tx, ended: MeasurementRow): Promise<MeasurementRow[] | null> {
  if (!measurementSettings(ended).library) return null;
  const members = await Promise.all(sidesOf(ended).map((id) => findMeasurement(tx, id)));
  return members.map((member) => {
    const { status, reason = null, stoppedFor = null } = ownEndingOf(member) ?? ended;
    return { ...member, status, reason, stoppedFor, endedAt: ended.endedAt };
  });
}

/** They are kept, since verifying again reopens the whole library. */
export async function storeLibraryEndings(tx: Tx, members: MeasurementRow[]): Promise<void> {
  for (const { id, status, reason, stoppedFor } of members) {
    const ending = { status, reason: reason && storableText(reason), stoppedFor };
    await tx.measurement.updateMany({
      where: { id },
      data: { ...ending, ownEndingJson: JSON.stringify(ending) },
    });
  }
}
