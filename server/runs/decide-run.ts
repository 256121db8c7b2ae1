import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import { alreadyDecided } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { validate } from "@/server/core/validate";
import { announceJob, wakeJob } from "@/server/jobs/wake-job";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Prisma, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { checkRuntime } from "@/server/runtimes/check-runtime";
import { auditRun } from "./audit-run";
import { callModel, NO_MODEL, runModel } from "./call-model";
import { findRun, jobOf, type RunRow } from "./find-run";
import { type PinnedChild, readPinnedScript } from "./pinned-script";
import { previewRun } from "./preview-run";
import type { RunDraft } from "./propose-run";
import { summarizeRun } from "./read-run";
import { settingsOf, withOptions } from "./run-settings";
import { runTopic, transitionRun } from "./transition";

export async function approveRun(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<RunSummary> {
  requirePerson(ctx.actor, "member", "approve a run");
  const proposed = await findRun(ctx.db, input.id);
  if (proposed.status !== "awaiting-approval") throw alreadyDecided("run", proposed);
  const choices = withOptions(proposed, validate(runOptionsSchema, input.options ?? {}));
  const project = await findProject(ctx.db, proposed.projectId);
  const { input: pinned, children } = await readPinnedScript(ctx.db, proposed.id);
  await checkCanStart(ctx, { ...pinned, project, children, choices, proposerId: proposed.proposerId });

  const run = await ctx.db.$transaction((tx) => startRun(ctx, tx, proposed, choices));
  await announceJob(ctx, run.id);
  ctx.signals.send(runTopic(run.id));
  return summarizeRun(ctx, run);
}

export async function declineRun(ctx: Context, input: { id: string }): Promise<RunSummary> {
  requirePerson(ctx.actor, "member", "decline a run");
  const run = await ctx.db.$transaction(async (tx) => decline(ctx, tx, await findRun(tx, input.id)));
  ctx.signals.send(runTopic(run.id));
  return summarizeRun(ctx, run);
}

export async function decline({ actor }: Context, tx: Tx, run: RunRow): Promise<RunRow> {
  await auditRun(tx, actor, run, "decline", "declined");
  const columns = { deciderName: actor.name };
  return transitionRun(tx, run, { status: "declined", reason: `Declined by ${actor.name}`, actor, columns });
}

/** Sets a proposed run going. The caller has checked that it may, and announces the job after the commit. */
export async function startRun(
  ctx: Context,
  tx: Tx,
  run: RunRow,
  choices: Prisma.RunUpdateManyMutationInput = {},
): Promise<RunRow> {
  const { actor } = ctx;
  await wakeJob(ctx, tx, jobOf(run));
  if (!run.dryRun) await auditRun(tx, actor, run, "approve", "approved");
  const columns = { ...choices, deciderName: run.dryRun ? null : actor.name };
  return transitionRun(tx, run, { status: "running", actor, columns });
}

interface Candidate extends Pick<RunDraft, "script" | "args" | "choices"> {
  project: Project;
  children: PinnedChild[];
  proposerId: string;
}

/** Refuses an approval that this person may not give, or whose run could not call a model. */
export async function checkCanStart(ctx: Context, candidate: Candidate): Promise<void> {
  checkApprover(ctx, candidate.project, candidate.proposerId);
  const settings = settingsOf(candidate.choices);
  const models = await loadModelCatalog(ctx);
  const { model } = runModel(models, settings);
  const { runtime } = settings;
  if (runtime !== "builtin") {
    const perPhase = Object.keys(settings.phaseModels).map(
      (phase) => callModel(models, settings, { phase }).model,
    );
    const { blocker } = await checkRuntime(ctx.env, models, {
      ...settings,
      runtime,
      models: [model, ...perPhase],
    });
    if (blocker) throw new MusterError("not-configured", blocker);
    return;
  }
  // Another worker may have keys that this process lacks. If it has none either, the run pauses and says so.
  const chosen = ctx.drivesOwnWork ? [model, ...Object.values(settings.phaseModels)] : [];
  for (const name of chosen) {
    const problem = name?.includes("/") ? models.problemWith(name) : null;
    if (problem) throw new MusterError("not-configured", problem);
  }
  if (model !== null) return;
  const { phases } = await previewRun(ctx, { ...candidate, settings, models });
  if (phases.some((phase) => phase.agents > 0 && phase.models.includes(null))) {
    throw new MusterError("not-configured", NO_MODEL);
  }
}

export function checkApprover({ actor }: Context, project: Project, proposerId: string): void {
  requirePerson(actor, "member", "approve a run");
  if (!project.settings.requireSecondApprover || actor.id !== proposerId) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs an approver other than the proposer. Ask a teammate.`,
  );
}
