import type { MeasurementStatus, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { Platform } from "@/server/platform/platform";
import { jobIdOf, type RoleColumns } from "@/server/core/measurements/measurement-role";
import { MEASUREMENT_BODY } from "./find-measurement";
import { summarizeMeasurements } from "./read-measurement";

const OPEN: MeasurementStatus[] = ["awaiting-approval", "running", "stopping"];
const MOST_LISTED = 200;

/** Several that were proposed together are decided together, so the first stands for them all. */
export function isLead(row: RoleColumns): boolean {
  return jobIdOf(row) === row.id;
}

/** Those that await approval or are live, oldest first. Without a project, it spans them all. */
export async function listOpenMeasurements(
  platform: Platform,
  { projectId }: { projectId?: string },
): Promise<MeasurementSummary[]> {
  const rows = await platform.db.measurement.findMany({
    where: { status: { in: OPEN }, projectId },
    orderBy: { createdAt: "asc" },
    omit: MEASUREMENT_BODY,
    take: MOST_LISTED,
  });
  return summarizeMeasurements(platform, rows.filter(isLead));
}
