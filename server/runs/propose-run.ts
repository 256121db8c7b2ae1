import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type { GivenAnswers } from "@/server/core/runs/given-answers";
import type { PinnedRef } from "@/server/core/runs/pinned-ref";
import { type ReuseOptions, reuseOptionsSchema } from "@/server/core/runs/reuse-options";
import { MAX_AGENTS, RUN_DEFAULTS, type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { Script } from "@/server/core/runs/script-protocol";
import { validate } from "@/server/core/validate";
import { announceJob, wakeJob } from "@/server/jobs/wake-job";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Tx } from "@/server/platform/database";
import { describeCheckout } from "@/server/platform/git";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { readMcpServers } from "@/server/projects/mcp-config";
import { findProject, type Project } from "@/server/projects/project";
import { latestDirectory } from "@/server/projects/project-directory";
import { checkArgs } from "@/server/definitions/scripts/args";
import { addCard } from "@/server/sessions/add-card";
import { checkApprover } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { submitWork } from "@/server/work/decide";
import { transitionWork } from "@/server/work/transition";
import { choosesModel, scriptSubject, withAdoptedModels } from "./adopted-models";
import { checkCanStart } from "./check-can-start";
import { loadWorkflow, type WorkflowSource } from "@/server/definitions/workflows/load-workflow";
import { pinVersion, workflowName } from "@/server/definitions/workflows/pin-version";
import { proposedBy } from "@/server/core/work/proposers";
import { RUN_BODY, type RunRow } from "./find-run";
import { runLifeCycle } from "./life-cycle";
import { type PinnedChild, readChildren } from "./pinned-script";
import { summarizeRun } from "./read-run";
import { readLineage } from "./reuse/lineage";
import { checkRedo } from "./reuse/redo";
import { completeFromRun, type RerunChanges } from "./reuse/rerun-proposal";
import { refNameOf, withPlace } from "./run-place";
import { type Choices, type RunSettings, settingsOf } from "./run-settings";
import { differsFromFile } from "./script-file";

export interface Proposal {
  /** For a caller that must know the id beforehand. */
  id?: string;
  projectId: string;
  workflow: WorkflowSource;
  args?: Json;
  options?: RunOptions;
  /** A dry run calls no model and touches no file, so it starts without approval. */
  dryRun?: boolean;
  /** For a dry run, what its agents, commands and questions give in place of placeholders. */
  answers?: GivenAnswers;
  /** Whether the workflow's adopted models fill in its phases. They do unless a person chose the run's model. */
  takesDefaultModels?: boolean;
  /** The proposer also approves it. If it cannot start, nothing is stored. */
  approve?: boolean;
  sessionId?: string;
}

/** With `from`, whatever it leaves out is as in that run. */
type RunProposal = Omit<Proposal, "workflow"> & RerunChanges & ReuseOptions;

/** Everything that a plan pins, read from the project at one moment. Many runs can be made from one draft. */
export interface RunDraft {
  project: Project;
  script: Script;
  children: PinnedChild[];
  args: Json | undefined;
  dryRun: boolean;
  choices: Choices;
  scriptPath: string | null;
  /** The workflow that a task serves, whose name and version its run takes. */
  serves?: { versionId: string; workflow: string };
}

export async function proposeRun(ctx: Context, proposal: RunProposal): Promise<RunSummary> {
  requireRole(ctx.actor, "member", "propose a run");
  const draft = await draftWithReuse(ctx, proposal);
  const { dryRun } = draft;
  const approve = !dryRun && proposal.approve === true;
  if (approve) {
    checkApprover(ctx.actor, "run", draft.project);
    await checkCanStart(ctx, draft);
  }

  const run = await ctx.db.$transaction(async (tx) => {
    const { id = newId("run"), sessionId } = proposal;
    const proposed = await createRun(ctx, tx, draft, { id, sessionId });
    if (!dryRun) return submitWork(ctx, tx, runLifeCycle, proposed, { approve });
    await wakeJob(ctx, tx, runLifeCycle.job(proposed));
    return transitionWork(tx, runLifeCycle, proposed, { status: "running", actor: ctx.actor });
  });
  if (dryRun || approve) await announceJob(ctx, run.id);
  return summarizeRun(ctx, run);
}

async function draftWithReuse(ctx: Context, proposal: RunProposal): Promise<RunDraft> {
  const { from, redo = [], incremental } = proposal;
  const reuse = validate(reuseOptionsSchema, { from, redo: redo.length > 0 ? redo : undefined, incremental });
  if (reuse.from !== undefined) {
    const draft = await draftRun(
      ctx,
      { ...proposal, ...(await completeFromRun(ctx.db, reuse.from, proposal)) },
      reuse,
    );
    const phases = draft.script.meta.phases.map(({ title }) => title);
    await checkRedo(ctx.db, await readLineage(ctx.db, reuse.from), { names: redo, phases });
    return draft;
  }
  if (redo.length > 0)
    throw new MusterError("invalid-input", "redo names agents of an earlier run. Name that run with --from.");
  const { workflow } = proposal;
  if (!workflow) throw new MusterError("invalid-input", "Give a workflow, or the run to rerun as from.");
  return draftRun(ctx, { ...proposal, workflow }, reuse);
}

export async function draftRun(
  ctx: Context,
  proposal: Proposal & { earlierRef?: PinnedRef },
  reuse: ReuseOptions = {},
): Promise<RunDraft> {
  const options = validate(runOptionsSchema, proposal.options ?? {});
  checkArgs(proposal.args);
  checkAnswers(proposal);
  const project = await findProject(ctx.db, proposal.projectId);
  const directory = await latestDirectory(ctx, project);
  const { script, path } = await loadWorkflow(ctx, project, proposal.workflow);
  const dryRun = proposal.dryRun === true;
  if (ctx.actor.kind === "agent" && (options.maxAgents !== undefined || options.maxCostUsd !== undefined)) {
    throw new MusterError(
      "forbidden",
      "An agent cannot set a run's caps. The person who approves the plan can.",
    );
  }
  const wasUnsaved =
    "script" in proposal.workflow && (await differsFromFile(ctx, project, { path, hash: script.hash }));
  const settings = await defaultSettings(ctx, project, { directory, path, dryRun, options });
  const defaults = {
    settingsJson: JSON.stringify({ ...settings, ...reuse, answers: proposal.answers, wasUnsaved }),
    maxAgents: dryRun ? MAX_AGENTS : RUN_DEFAULTS.maxAgents,
    maxCostUsd: project.settings.maxCostUsd,
  };
  const children = await readChildren(ctx, directory, script);
  const choices = await withPlace(ctx, project, defaults, options, proposal.earlierRef);
  const { takesDefaultModels = reuse.from === undefined && !choosesModel(ctx.actor, options) } = proposal;
  if (takesDefaultModels) {
    const subject = scriptSubject(script, children);
    choices.settingsJson = JSON.stringify(
      await withAdoptedModels(ctx, project.id, subject, settingsOf(choices)),
    );
  }
  return { project, script, children, args: proposal.args, dryRun, choices, scriptPath: path };
}

function checkAnswers({ answers, dryRun }: Proposal): void {
  if (answers === undefined) return;
  if (!dryRun) throw new MusterError("invalid-input", "Given answers are only for a dry run. Add --dry-run.");
  checkArgs(answers, "The answers file");
}

/** Stores a draft as a run that awaits approval. */
export async function createRun(
  { actor }: Context,
  tx: Tx,
  draft: RunDraft,
  links: { id?: string; sessionId?: string; parentId?: string; scheduleId?: string },
): Promise<RunRow> {
  const { project, script } = draft;
  const text = { ...script.meta, source: script.source, hash: script.hash, path: draft.scriptPath };
  const status = "awaiting-approval";
  const run = await tx.run.create({
    data: {
      id: newId("run"),
      projectId: project.id,
      ...(draft.serves ?? {
        versionId: await pinVersion(tx, project.id, { ...text, format: "script" }),
        workflow: workflowName(script.meta.name),
      }),
      status,
      dryRun: draft.dryRun,
      fromRunId: settingsOf(draft.choices).from,
      refName: refNameOf(draft.choices),
      ...links,
      ...draft.choices,
      argsJson: draft.args === undefined ? null : JSON.stringify(draft.args),
      ...proposedBy(actor),
      events: { create: { revision: 0, attempt: 1, status, actorName: actor.name } },
      children: { createMany: { data: draft.children } },
    },
    omit: RUN_BODY,
  });
  await auditWork(tx, runLifeCycle, run as RunRow, {
    actor,
    verb: "propose",
    didWhat: draft.dryRun ? "dry-ran" : "proposed",
  });
  if (links.sessionId) await addCard(tx, actor, { sessionId: links.sessionId, subjectId: run.id });
  return run as RunRow;
}

async function defaultSettings(
  ctx: Context,
  { settings, host }: Project,
  run: { directory: string; path: string | null; dryRun: boolean; options: RunOptions },
): Promise<Omit<RunSettings, "wasUnsaved">> {
  const { maxAgents, ...limits } = RUN_DEFAULTS;
  const [models, checkout] = await Promise.all([loadModelCatalog(ctx), describeCheckout(run.directory)]);
  // A server can do whatever its command can, so below shell access only those that the project names are given.
  const names = settings.mcpServers ?? ((run.options.access ?? settings.access) === "shell" ? null : []);
  const { servers, warnings } = await readMcpServers(run.directory, run.dryRun ? [] : names);
  return {
    ...limits,
    model: settings.model ?? models.defaultModel,
    isModelDefault: settings.model === null,
    phaseModels: {},
    runtime: settings.runtime,
    access: settings.access,
    tokenBudget: null,
    scriptPath: run.path,
    host,
    directory: null,
    checkout,
    grants: settings.grants,
    worktree: settings.worktree,
    mcpServers: servers,
    mcpWarnings: warnings,
  };
}
