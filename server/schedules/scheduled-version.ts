import { errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import { contentHash } from "@/server/core/runs/replay-key";
import type { ScheduledKind } from "@/server/core/schedules/schedule-view";
import { fromStored } from "@/server/core/stored";
import { loadMeasured, type MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import { checkCanMeasure } from "@/server/measurements/check-can-measure";
import {
  createMeasurement,
  draftMeasurement,
  type MeasurementProposal,
} from "@/server/measurements/propose-measurement";
import { modelRunsOf } from "@/server/measurements/trial-runs";
import type { Rows, Tx } from "@/server/platform/database";
import { asSystem, type Context, type Platform } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { latestDirectory } from "@/server/projects/project-directory";
import { checkCanStart } from "@/server/runs/check-can-start";
import { createRun, draftRun } from "@/server/runs/propose-run";
import { type RunSettings, settingsOf } from "@/server/runs/run-settings";
import type { WorkRow } from "@/server/work/definition";
import { scheduleInputSchema, scheduleSettingsSchema } from "./find-schedule";

/** The workflow as it is now, checked and ready to be proposed. */
export interface ReadyVersion {
  project: Project;
  name: string;
  /** Where its text was read from. */
  path: string | null;
  /** Covers all that the project's files tell Muster to execute. The code under test is free to change. */
  hash: string;
  settings: RunSettings;
  judgeModel?: string;
  maxCostUsd: number | null;
  /** Stores work that awaits approval, and that nobody will attend. */
  create(ctx: Context, tx: Tx, scheduleId: string): Promise<WorkRow>;
}

export type ScheduledVersion = ReadyVersion | { problem: string };

export type FiringProposal = Omit<MeasurementProposal, "id" | "approve" | "sessionId"> & {
  incremental?: boolean;
};

export function draftVersion(
  ctx: Context,
  kind: ScheduledKind,
  proposal: FiringProposal,
): Promise<ReadyVersion> {
  return kind === "run" ? runVersion(ctx, proposal) : measuredVersion(ctx, proposal);
}

export async function readVersion(platform: Platform, schedule: Rows.Schedule): Promise<ScheduledVersion> {
  try {
    return await draftVersion(asSystem(platform), schedule.kind as ScheduledKind, {
      projectId: schedule.projectId,
      ...fromStored(scheduleSettingsSchema, schedule.settingsJson),
      ...fromStored(scheduleInputSchema, schedule.inputJson),
    });
  } catch (error) {
    if (!isMusterError(error)) platform.log.error({ err: error, schedule: schedule.id }, "A schedule failed");
    return { problem: errorMessage(error) };
  }
}

async function measuredVersion(ctx: Context, proposal: FiringProposal): Promise<ReadyVersion> {
  if (proposal.incremental)
    throw new MusterError("invalid-input", "Trials never reuse answers. Add --run to run it incrementally.");
  const draft = await draftMeasurement(ctx, proposal);
  await checkCanMeasure(ctx, draft);
  const { project, text, input, settings, maxCostUsd } = draft;
  const children = input.children.map((child) => child.sourceJson);
  const servers = modelRunsOf(draft).length > 0 ? settings.run.mcpServers : [];
  const unattended = { ...draft, settings: { ...settings, run: { ...settings.run, isUnattended: true } } };
  return {
    ...{ project, name: text.name, path: text.path, settings: settings.run, maxCostUsd },
    judgeModel: settings.judgeModel ?? undefined,
    hash: contentHash([
      text.hash,
      input.script?.sourceJson,
      children,
      servers,
      ...setupToApprove(project),
      ...modelsToApprove(settings.run),
      ...(input.prerequisites ?? []),
    ]),
    create: (proposer, tx, scheduleId) => createMeasurement(proposer, tx, unattended, { scheduleId }),
  };
}

async function runVersion(ctx: Context, proposal: FiringProposal): Promise<ReadyVersion> {
  const { projectId, args, incremental, takesDefaultModels } = proposal;
  const options = { inWorktree: proposal.worktree, ...proposal.options };
  const project = await findProject(ctx.db, projectId);
  const directory = await latestDirectory(ctx, project);
  const { script, path } = await loadMeasured(ctx, { project, directory }, proposal.workflow);
  if (!script) {
    throw new MusterError(
      "invalid-input",
      "A schedule can run only a script. To measure this workflow.md at set times, leave out --run.",
    );
  }
  const workflow = { script: script.source, path: path ?? undefined };
  const draft = await draftRun(
    ctx,
    { projectId, workflow, args, options, takesDefaultModels },
    { incremental },
  );
  await checkCanStart(ctx, draft);
  const settings = settingsOf(draft.choices);
  const choices = { ...draft.choices, settingsJson: JSON.stringify({ ...settings, isUnattended: true }) };
  return {
    ...{ project, name: script.meta.name, path, settings, maxCostUsd: choices.maxCostUsd },
    hash: contentHash([
      script.hash,
      draft.children.map((child) => child.sourceJson),
      settings.mcpServers,
      ...setupToApprove(project),
      ...modelsToApprove(settings),
    ]),
    create: (proposer, tx, scheduleId) => createRun(proposer, tx, { ...draft, choices }, { scheduleId }),
  };
}

/** One admin can change the set-up command, which must not then run on an approval that two people gave before. */
function setupToApprove({ settings }: Project): string[] {
  return settings.requireSecondApprover && settings.worktree.command ? [settings.worktree.command] : [];
}

/** Adopting other default models changes what a schedule runs, so it asks again. */
function modelsToApprove({ tuning }: RunSettings): Record<string, string>[] {
  return tuning ? [tuning.phaseModels] : [];
}

/** What finds the workflow again. Null when its text came from outside the project and the saved ones. */
export async function locateWorkflow(
  ctx: Context,
  { project, path }: ReadyVersion,
): Promise<MeasuredSource | null> {
  if (path === null) return null;
  const source = { scriptPath: path };
  try {
    await loadMeasured(ctx, { project, directory: await latestDirectory(ctx, project) }, source);
    return source;
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}
