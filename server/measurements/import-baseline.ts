import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { requireRole } from "@/server/core/team/actor";
import { isMusterError, MusterError, systemCode } from "@/server/core/errors";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { storableText } from "@/server/core/text/text";
import { readFolder, unlessMissing } from "@/server/platform/paths";
import { asSystem, type Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { auditWork } from "@/server/work/audit";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { workflowName } from "@/server/definitions/workflows/pin-version";
import { restartDrift } from "./drift/judge-drift";
import { findMeasurement, type MeasurementSettings } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { type BaselineFile, type ImportedTrial, readBaselineFile } from "./read-baseline-file";
import { findBaselineRow, readMeasurement, type WorkflowKey } from "./read-measurement";
import { folderNameOf, resultsFolder } from "./result-files";

export const MAX_BASELINE_BYTES = 32 * 1024 * 1024;
const MAX_SNAPSHOT_FILES = 200;
const ALREADY_STORED = "P2002";

/** Stores a snapshot or a baseline.json as the workflow's baseline. The file may name the workflow itself. */
export async function importBaseline(
  ctx: Context,
  input: { projectId: string; workflow?: string; text: string },
): Promise<MeasurementDetail & { warnings: string[] }> {
  requireRole(ctx.actor, "member", "import a baseline");
  const { id: projectId } = await findProject(ctx.db, input.projectId);
  const file = readBaselineFile(input.text);
  const name = input.workflow ?? file.workflow;
  if (!name) throw new MusterError("invalid-input", "The file does not name its workflow. Give the name.");
  const id = await store(ctx, { projectId, workflow: workflowName(name) }, file, new Date());
  await ctx.db.$transaction(async (tx) => {
    await tx.measurement.updateMany({ where: { id }, data: { baselineAt: new Date() } });
    await restartDrift(tx, await findMeasurement(tx, id));
    await auditWork(tx, measurementLifeCycle, await findMeasurement(tx, id), {
      actor: ctx.actor,
      verb: "import",
      didWhat: "imported",
    });
  });
  const isOfAnother = file.workflow !== null && comparable(file.workflow) !== comparable(name);
  const warning = `The file was made for "${workflowName(file.workflow ?? "")}", not for "${workflowName(name)}". Comparisons with it may mislead.`;
  return { ...(await readMeasurement(ctx, { id })), warnings: isOfAnother ? [warning] : [] };
}

/** A snapshot may name its workflow by its folder. */
function comparable(workflow: string): string {
  return workflow.toLowerCase().replace(/[\s_-]+/g, "");
}

/**
 * Takes in the baselines that lie in the project and are not yet known: a committed baseline.json, and
 * workflow-optimizer's snapshots. A broken file is an error only when there is no other baseline.
 */
export async function importBaselineFiles(ctx: Context, key: WorkflowKey): Promise<void> {
  const directory = await projectDirectory(ctx, await findProject(ctx.db, key.projectId)).catch(() => null);
  if (directory === null) return;
  let problem: MusterError | undefined;
  for (const file of await baselineFiles(directory, key.workflow)) {
    const stats = await unlessMissing(fs.lstat(file));
    if (!stats?.isFile()) continue;
    try {
      if (stats.size > MAX_BASELINE_BYTES) throw new MusterError("too-large", "It is over 32 MB.");
      const baseline = readBaselineFile(decodeText(await fs.readFile(file)));
      await store(asSystem(ctx), key, baseline, baseline.savedAt ?? stats.mtime);
    } catch (error) {
      if (!isMusterError(error)) throw error;
      problem = new MusterError(error.code, `${path.relative(directory, file)}: ${error.message}`);
    }
  }
  if (problem && !(await findBaselineRow(ctx.db, key))) throw problem;
}

async function baselineFiles(directory: string, workflow: string): Promise<string[]> {
  // workflow-optimizer never says how it makes a folder's name from a title.
  const slug = folderNameOf(workflow.toLowerCase().replace(/\s+/g, "-"));
  const folders = [...new Set([folderNameOf(workflow), slug])].flatMap((name) => [
    path.join(directory, ".skill-optimizer", "baselines", name),
    path.join(directory, ".skill-optimizer", name, "snapshots"),
    path.join(directory, ".workflow-optimizer", name, "snapshots"),
  ]);
  const snapshots: string[] = [];
  for (const folder of folders) {
    const names = (await readFolder(folder)).filter((name) => /\.md$/i.test(name)).sort();
    snapshots.push(...names.slice(-MAX_SNAPSHOT_FILES).map((name) => path.join(folder, name)));
  }
  return [...snapshots, path.join(resultsFolder(directory, workflow), "baseline.json")];
}

/** The id comes from the content, so that a file is stored once however often it is read. */
async function store(
  { db, actor }: Context,
  { projectId, workflow }: WorkflowKey,
  file: BaselineFile,
  baselineAt: Date,
): Promise<string> {
  const hash = createHash("sha256")
    .update(JSON.stringify([projectId, workflow, file]))
    .digest("hex");
  const id = `measurement_${hash.slice(0, 14)}`;
  const ids = file.id === null ? [id] : [id, storableText(file.id)];
  const known = await db.measurement.findFirst({
    where: { id: { in: ids }, projectId, workflow },
    select: { id: true },
  });
  if (known) return known.id;
  const { runs, ...defaults } = trialOptionsSchema.parse({});
  const settings: MeasurementSettings = { ...defaults, run: null, maxAgents: 0, atSnapshot: false };
  const at = file.measuredAt ?? baselineAt;
  try {
    await db.$transaction(async (tx) => {
      await tx.measurement.create({
        data: {
          ...{ id, projectId, workflow, baselineAt, createdAt: at, startedAt: at, endedAt: at },
          status: "completed",
          reason: "Imported",
          plannedRuns: file.figures.runs,
          proposerId: actor.id,
          proposerName: actor.name,
          figuresJson: JSON.stringify(file.figures),
          settingsJson: JSON.stringify(settings),
          trials: {
            createMany: { data: file.trials.map((trial, offset) => trialRow(trial, offset + 1, at)) },
          },
        },
        select: { id: true },
      });
      await restartDrift(tx, { projectId, workflow });
    });
  } catch (error) {
    if (systemCode(error) !== ALREADY_STORED) throw error;
  }
  return id;
}

function trialRow({ fixture, evidence, ...trial }: ImportedTrial, index: number, at: Date) {
  const task = trial.task ?? (trial.outcome === "failed" ? "failed" : "completed");
  const verifications = { passed: "confirmed", failed: "refuted", unverified: "error" };
  return {
    ...{ ...trial, index, task, marker: "", startedAt: at, endedAt: at },
    fixture: fixture && storableText(fixture),
    evidence: evidence && storableText(evidence),
    verification: task === "failed" ? "skipped" : verifications[trial.outcome],
    decidedBy: trial.category && "import",
  };
}
