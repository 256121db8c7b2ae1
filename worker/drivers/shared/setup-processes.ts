/** What a Setup Command leaves running for the trials, such as a server. */
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { Platform } from "@/server/platform/platform";
import { endCommandsOf } from "@/server/platform/processes";
import { jobIdOf } from "@/server/core/measurements/measurement-role";

/** What the processes go by. They outlive both the command's run and any one drive of the measurement. */
export function setupJobId(measurementId: string): string {
  return `${measurementId}-setup`;
}

export async function endSetups({ env }: Platform, measurementIds: string[]): Promise<void> {
  await Promise.all(measurementIds.map((id) => endCommandsOf(env, setupJobId(id))));
}

/** Two versions would want the same port, and one's server would answer the other's trials. Peers share a version. */
export async function makeRoomForSetup(platform: Platform, measurementId: string): Promise<void> {
  const measurement = await findMeasurement(platform.db, measurementId);
  const jobId = jobIdOf(measurement);
  const where =
    measurement.peerIds === null ? { OR: [{ id: jobId }, { parentId: jobId }] } : { id: measurementId };
  const versions = await platform.db.measurement.findMany({ where, select: { id: true } });
  await endSetups(
    platform,
    versions.map(({ id }) => id),
  );
}
