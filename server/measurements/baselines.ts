import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { MeasurementDetail, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { restartDrift } from "@/server/measurements/drift/judge-drift";
import { workflowName } from "@/server/definitions/workflows/pin-version";
import {
  findMeasurement,
  MEASUREMENT_BODY,
  type MeasurementRow,
  measurementSettings,
} from "./find-measurement";
import { importBaselineFiles } from "./import-baseline";
import { measurementLifeCycle } from "./life-cycle";
import {
  findBaselineRow,
  summarizeMeasurements,
  toMeasurementDetail,
  type WorkflowKey,
} from "./read-measurement";
import { writeResultFile } from "./result-files";
import { keepSnapshot } from "./snapshots";
import { loadMeasured, type MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import { isPart, peerIdsOf } from "@/server/core/measurements/measurement-role";

const LISTED_BASELINES = 200;

/** The name that a workflow's measurements go by. A name that is known needs no file, which may be gone. */
export async function nameOfWorkflow(
  ctx: Context,
  { projectId, workflow }: { projectId: string; workflow: MeasuredSource },
): Promise<string> {
  const given = "name" in workflow ? workflowName(workflow.name) : null;
  if (given && (await ctx.db.measurement.count({ where: { projectId, workflow: given }, take: 1 })))
    return given;
  const project = await findProject(ctx.db, projectId);
  try {
    const place = { project, directory: await projectDirectory(ctx, project) };
    const { markdown, script } = await loadMeasured(ctx, place, workflow);
    return workflowName(markdown ? markdown.name : script.meta.name);
  } catch (error) {
    if (given === null) throw error;
    await importBaselineFiles(ctx, { projectId, workflow: given });
    if (await findBaselineRow(ctx.db, { projectId, workflow: given })) return given;
    throw error;
  }
}

/** Of several that were measured together, it gives the one with the baseline's variant, or else the first. */
export async function findLatestCompleted({ db }: Context, key: WorkflowKey): Promise<MeasurementRow> {
  const standing = await db.measurement.findMany({
    where: { projectId: key.projectId, workflow: key.workflow, recency: 0 },
    orderBy: { endedAt: "desc" },
    omit: MEASUREMENT_BODY,
  });
  // Trials without a skill are there to compare it with, and do not stand for it.
  const latest = standing.find((row) => !measurementSettings(row).withoutSkill) ?? standing[0];
  if (latest?.peerIds) {
    const baseline = await findBaselineRow(db, key);
    const together = await Promise.all(peerIdsOf(latest).map((id) => findMeasurement(db, id)));
    const peers = together.filter(
      ({ workflow, status }) => workflow === latest.workflow && status !== "failed",
    );
    const chosen = peers.find(({ variant }) => variant === baseline?.variant) ?? peers[0];
    if (chosen) return chosen;
  }
  if (latest) return latest as MeasurementRow;
  throw new MusterError(
    "not-found",
    `${key.workflow} has no completed measurement. Run "muster measure" first.`,
  );
}

/** Makes a measurement, or else the workflow's latest, its baseline. */
export async function saveBaseline(
  ctx: Context,
  input: { id: string } | WorkflowKey,
): Promise<MeasurementDetail> {
  requireRole(ctx.actor, "member", "save a baseline");
  const row = "id" in input ? await findMeasurement(ctx.db, input.id) : await findLatestCompleted(ctx, input);
  const { id, snapshot } = row;
  const baselineAt = new Date();
  const saved = { ...(await toMeasurementDetail(ctx, { ...row, baselineAt })), baselineId: id };
  // An optimization goes on adding trials to its baseline.
  if (saved.runs === 0 || (!hasEnded(row.status) && !isPart(row)))
    throw new MusterError("conflict", "Only a measurement that has ended, with trials, can be a baseline.");
  await writeResultFile(ctx, "baseline.json", saved);
  if (snapshot !== null)
    await keepSnapshot(await projectDirectory(ctx, await findProject(ctx.db, row.projectId)), id, snapshot);
  await ctx.db.$transaction(async (tx) => {
    await tx.measurement.updateMany({ where: { id }, data: { baselineAt, revision: { increment: 1 } } });
    await auditWork(tx, measurementLifeCycle, row, {
      actor: ctx.actor,
      verb: "baseline",
      didWhat: "saved as the baseline",
    });
    await restartDrift(tx, row);
  });
  ctx.signals.send(workTopic(id));
  return saved;
}

/** The workflow's baseline, which may come from a file of the project. */
export async function findBaseline(ctx: Context, key: WorkflowKey): Promise<MeasurementRow | null> {
  await importBaselineFiles(ctx, key);
  return findBaselineRow(ctx.db, key);
}

export async function loadBaseline(ctx: Context, key: WorkflowKey): Promise<MeasurementDetail> {
  const baseline = await findBaseline(ctx, key);
  if (baseline) return toMeasurementDetail(ctx, baseline);
  throw new MusterError(
    "not-found",
    `${key.workflow} has no baseline. Save one with "muster baseline save".`,
  );
}

/** The current baseline first, then the earlier ones. */
export async function listBaselines(ctx: Context, key: WorkflowKey): Promise<MeasurementSummary[]> {
  await importBaselineFiles(ctx, key);
  const rows = await ctx.db.measurement.findMany({
    where: { projectId: key.projectId, workflow: key.workflow, baselineAt: { not: null } },
    orderBy: [{ baselineAt: "desc" }, { createdAt: "desc" }],
    omit: MEASUREMENT_BODY,
    take: LISTED_BASELINES,
  });
  return summarizeMeasurements(ctx, rows);
}
