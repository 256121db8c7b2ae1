/** Which measurement stands for a workflow, on the leaderboard and in its result files. */
import { isMusterError } from "@/server/core/errors";
import { roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import type { Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import {
  findMeasurement,
  MEASUREMENT_BODY,
  type MeasurementRow,
  measurementSettings,
} from "./find-measurement";
import { findBaselineRow, toMeasurementDetail } from "./read-measurement";
import { writeResultFile } from "./result-files";

/** How many of a workflow's measurements the leaderboard reads, for its trend. */
export const TREND_LENGTH = 30;

/** Whether it ran the workflow as it is now: no candidate fix, and no code that has been replaced and measured since. */
export async function ranCurrentCode(db: Tx, row: MeasurementRow): Promise<boolean> {
  const role = roleOf(row);
  if (role.name === "imported" || role.name === "rival") return false;
  // A pull request's figures are not the workflow's.
  if (measurementSettings(row).ref) return false;
  if (role.name === "optimization-side") {
    // A search for models writes no file, and gives the present choice too few trials to rank it.
    const where = { id: role.optimizationId, baselineId: row.id, searchesModels: false };
    const isBaseline = (await db.optimization.count({ where })) > 0;
    if (!isBaseline) return false;
  }
  const { projectId, workflow, variant } = row;
  const standing = await db.measurement.findFirst({
    where: { projectId, workflow, recency: 0, ...(role.name !== "settlement" && { variant }) },
    orderBy: { endedAt: "desc" },
    omit: MEASUREMENT_BODY,
  });
  if (!standing) return true;
  const [textDiffers, filesDiffer] = [
    standing.versionId !== row.versionId,
    standing.filesHash !== row.filesHash,
  ];
  // A settlement brings back code of any age.
  if (role.name === "settlement") return !textDiffers && !filesDiffer;
  // The text is pinned by the proposal, and the files by the start.
  const hasNewerText = textDiffers && standing.createdAt > row.createdAt;
  const hasNewerFiles = filesDiffer && Number(standing.startedAt) > Number(row.startedAt);
  return !hasNewerText && !hasNewerFiles;
}

/** Call it in the transaction that completes these measurements of the current code. */
export async function enterLeaderboard(tx: Tx, ids: string[]): Promise<void> {
  for (const id of ids) {
    const { projectId, workflow, variant } = await findMeasurement(tx, id);
    const where = { projectId, workflow, variant, recency: { lt: TREND_LENGTH } };
    await tx.measurement.updateMany({ where, data: { recency: { increment: 1 } } });
    await tx.measurement.updateMany({ where: { id }, data: { recency: 0 } });
  }
}

/**
 * Brings results.json and baseline.json in line with an ended measurement and its sides, where the files are theirs.
 * Gives the reason why one could not be written, which undoes nothing.
 */
export async function writeResultFiles(platform: Platform, lead: MeasurementRow): Promise<string | null> {
  try {
    const baseline = await findBaselineRow(platform.db, lead);
    // An imported file has more to say than the figures that were taken from it.
    if (baseline && sidesOf(lead).includes(baseline.id) && roleOf(baseline).name !== "imported") {
      const { status, reason, stoppedFor, endedAt } = lead;
      const ended = baseline.id === lead.id ? lead : { ...baseline, status, reason, stoppedFor, endedAt };
      await writeResultFile(platform, "baseline.json", await toMeasurementDetail(platform, ended));
    }
    if (await isLatestResult(platform.db, lead)) {
      const view = await toMeasurementDetail(platform, lead);
      if (view.runs > 0) await writeResultFile(platform, "results.json", view);
    }
    return null;
  } catch (error) {
    if (isMusterError(error)) return error.message;
    throw error;
  }
}

async function isLatestResult(db: Tx, row: MeasurementRow): Promise<boolean> {
  const { projectId, workflow, status, endedAt } = row;
  if (status === "failed" || endedAt === null || measurementSettings(row).withoutSkill) return false;
  const later = { projectId, workflow, recency: { not: null }, endedAt: { gt: endedAt } };
  return (await db.measurement.count({ where: later })) === 0 && ranCurrentCode(db, row);
}
