import type { z } from "zod";
import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { figuresOf } from "@/server/core/measurements/measurement-figures";
import { trialOptionsSchema, type VariantOptions } from "@/server/core/measurements/measurement-options";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import type { RunOptions } from "@/server/core/runs/run-options";
import { validate } from "@/server/core/validate";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import { workflowVariables } from "@/server/platform/command-variables";
import type { Variables } from "@/server/platform/environment";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { latestDirectory } from "@/server/projects/project-directory";
import { choosesModel, withAdoptedModels } from "@/server/runs/adopted-models";
import { draftRun } from "@/server/runs/propose-run";
import { settingsOf, withoutPlace } from "@/server/runs/run-settings";
import { addCard } from "@/server/sessions/add-card";
import { announceWork } from "@/server/work/announce";
import { checkApprover } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { submitWork } from "@/server/work/decide";
import { resolveCaseCommits } from "./case-commits";
import { checkCanMeasure } from "./check-can-measure";
import { fillCommand, fillSubject } from "@/server/definitions/workflow-md/fill-subject";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { pinVersion, workflowName, type WorkflowText } from "@/server/definitions/workflows/pin-version";
import { readProjectRules } from "./custom-rules";
import { MEASUREMENT_BODY, type MeasurementRow } from "./find-measurement";
import { isJudged, pickJudgeModel } from "./judge";
import { hasStepsAround } from "./trial-runs";
import { measurementLifeCycle } from "./life-cycle";
import { type MeasurementDraft, tunedSubjectOf } from "./pinned-subject";
import { taskScript } from "@/server/runs/pinned-task";
import { readMeasurement } from "./read-measurement";
import { taskCallsModel } from "./trial-runs";
import { draftVariants, variantOf, withRealModel } from "./variants";
import {
  loadMeasured,
  type MeasuredSource,
  type MeasuredWorkflow,
} from "@/server/definitions/workflows/workflow-files";
import { isPart } from "@/server/core/measurements/measurement-role";
import { proposedBy } from "@/server/core/work/proposers";
import { draftLibrary } from "./library";
import { pinPrerequisites, pinSubject } from "./prerequisites";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";

export interface MeasurementProposal extends z.input<typeof trialOptionsSchema>, VariantOptions {
  /** For a caller that must know the id beforehand. */
  id?: string;
  projectId: string;
  workflow: MeasuredSource;
  args?: Json;
  /** For each trial, except `maxCostUsd`, which caps them all together. */
  options?: RunOptions;
  /** As for a run. */
  takesDefaultModels?: boolean;
  /** The proposer also approves it. If it cannot start, nothing is stored. */
  approve?: boolean;
  sessionId?: string;
}

/** In place of a workflow, `all` takes every workflow and skill of the project. */
export type LibraryProposal = Omit<MeasurementProposal, "workflow"> & {
  workflow: MeasuredSource | { all: true };
};

/** Another state of the project than its folder as it is now. */
export interface Revision {
  /** Where the workflow is read from. Without `commit`, trials run there too. */
  directory: string;
  /** Trials run in a worktree of this commit. */
  commit?: string;
}

export type MeasurementLinks = Partial<
  Pick<MeasurementRow, "id" | "sessionId" | "scheduleId" | "parentId" | "rivalId" | "settles" | "peerIds">
>;

/** With several workflows, models or runtimes it proposes one measurement for each, and gives the first. */
export async function proposeMeasurement(
  ctx: Context,
  proposal: LibraryProposal,
): Promise<MeasurementDetail> {
  requireRole(ctx.actor, "member", "propose a measurement");
  const [first, ...others] = await draftTogether(ctx, proposal);
  const { id = newId("measurement") } = proposal;
  const peers = others.map((draft) => ({ draft, id: newId("measurement") }));
  const peerIds =
    peers.length === 0 && !first.settings.library ? null : [id, ...peers.map((peer) => peer.id)].join(" ");
  return storeProposal(ctx, [first, ...others], proposal.approve, async (tx) => {
    for (const peer of peers) await createMeasurement(ctx, tx, peer.draft, { id: peer.id, peerIds });
    return createMeasurement(ctx, tx, first, { id, peerIds, sessionId: proposal.sessionId });
  });
}

/** The measurements that a proposal stands for. */
export async function draftTogether(
  ctx: Context,
  { workflow, ...proposal }: LibraryProposal,
): Promise<[MeasurementDraft, ...MeasurementDraft[]]> {
  const { projectId, models, runtimes, skill } = proposal;
  const [lead, ...rest] =
    "all" in workflow
      ? await draftLibrary(ctx, { projectId, models, runtimes, skill }, (name) =>
          draftMeasurement(ctx, { ...proposal, workflow: { name } }),
        )
      : draftVariants(await draftMeasurement(ctx, { ...proposal, workflow }), proposal);
  return [
    await withRealModel(ctx, lead),
    ...(await Promise.all(rest.map((draft) => withRealModel(ctx, draft)))),
  ];
}

/** Stores what `create` makes of the drafts, and starts it if its proposer approves it. */
export async function storeProposal(
  ctx: Context,
  drafts: MeasurementDraft[],
  approve: boolean | undefined,
  create: (tx: Tx) => Promise<MeasurementRow>,
): Promise<MeasurementDetail> {
  for (const draft of approve ? drafts : []) {
    checkApprover(ctx.actor, "measurement", draft.project);
    await checkCanMeasure(ctx, draft);
  }
  const measurement = await ctx.db.$transaction(async (tx) =>
    submitWork(ctx, tx, measurementLifeCycle, await create(tx), { approve }),
  );
  if (approve) await announceWork(ctx, measurementLifeCycle, measurement);
  return readMeasurement(ctx, measurement);
}

export async function draftMeasurement(
  ctx: Context,
  proposal: MeasurementProposal,
  revision?: Revision,
): Promise<MeasurementDraft> {
  const { runs, ...trialOptions } = validate(trialOptionsSchema, proposal);
  const project = await findProject(ctx.db, proposal.projectId);
  const directory = revision?.directory ?? (await latestDirectory(ctx, project));
  const loaded = await loadMeasured(ctx, { project, directory }, proposal.workflow);
  const { markdown = null } = loaded;
  if (markdown) checkFixtures(markdown, workflowVariables(ctx.env, project.settings.grants));
  const subject = await pinSubject(ctx, directory, loaded);
  const script = subject.script && readStoredScript(subject.script);
  const prerequisites = markdown ? await pinPrerequisites(ctx, { project, directory }, markdown) : [];

  const { choices } = await draftRun(ctx, {
    projectId: project.id,
    workflow: { script: taskScript().source },
    args: proposal.args,
    options: withConstraints(withoutPlace(proposal.options ?? {}), markdown),
    takesDefaultModels: false,
  });
  const run = { ...settingsOf(choices), scriptPath: subject.script?.path ?? null };
  if (trialOptions.worktree && !run.checkout) {
    throw new MusterError(
      "invalid-input",
      "A worktree per trial needs a git repository with a commit. Commit first, or do without worktrees.",
    );
  }
  // Workers have only what the origin has. Each trial gets a checkout of its own, unless its steps share files.
  const pinned = project.gitUrl === null || revision ? null : (run.checkout?.commit ?? null);
  const sharesFiles = hasStepsAround(markdown);
  const atSnapshot = revision?.commit !== undefined || (pinned !== null && sharesFiles);
  const [runtime = run.runtime] = proposal.runtimes ?? [];
  const subjects = runtime === "builtin" ? (proposal.models?.[0] ?? run.model) : null;
  const judgeModel = isJudged(markdown)
    ? await pickJudgeModel(ctx, project, { chosen: trialOptions.judgeModel, subjects })
    : null;
  const draft: MeasurementDraft = {
    ...{ project, markdown, script, plannedRuns: runs, maxCostUsd: choices.maxCostUsd },
    text: textOf(loaded),
    input: {
      ...subject,
      ...(prerequisites.length > 0 && { prerequisites }),
      args: proposal.args,
      rules: await readProjectRules(directory),
      commits: await resolveCaseCommits(ctx, project, markdown),
    },
    settings: {
      ...trialOptions,
      judgeModel,
      run: revision && !atSnapshot ? { ...run, directory } : run,
      maxAgents: choices.maxAgents,
      atSnapshot,
    },
    snapshot: revision?.commit ?? pinned,
  };
  const hasVariants = Boolean(proposal.models?.length) || Boolean(proposal.runtimes?.length);
  const { takesDefaultModels = !choosesModel(ctx.actor, proposal.options) } = proposal;
  if (hasVariants || !taskCallsModel(draft) || !takesDefaultModels) return draft;
  const tuned = await withAdoptedModels(ctx, project.id, tunedSubjectOf(draft), draft.settings.run);
  return { ...draft, settings: { ...draft.settings, run: tuned } };
}

/** Stores a draft as a measurement that awaits approval. */
export async function createMeasurement(
  { actor }: Context,
  tx: Tx,
  draft: MeasurementDraft,
  links: MeasurementLinks,
): Promise<MeasurementRow> {
  const { project, text, plannedRuns, maxCostUsd, snapshot } = draft;
  const measurement = (await tx.measurement.create({
    data: {
      ...{ id: newId("measurement"), ...links, plannedRuns, maxCostUsd, snapshot },
      projectId: project.id,
      versionId: await pinVersion(tx, project.id, text),
      workflow: workflowName(text.name),
      variant: variantOf(draft),
      status: "awaiting-approval",
      ...proposedBy(actor),
      figuresJson: JSON.stringify(figuresOf([])),
      settingsJson: JSON.stringify(draft.settings),
      inputJson: JSON.stringify(draft.input),
    },
    omit: MEASUREMENT_BODY,
  })) as MeasurementRow;
  const { id, sessionId } = measurement;
  if (isPart(measurement)) return measurement;
  await auditWork(tx, measurementLifeCycle, measurement, { actor, verb: "propose", didWhat: "proposed" });
  if (sessionId !== null) await addCard(tx, actor, { sessionId, subjectId: id });
  return measurement;
}

function textOf({ markdown, script, path }: MeasuredWorkflow): WorkflowText {
  const { source, hash } = markdown ?? script;
  return markdown
    ? { name: markdown.name, description: "", format: "markdown", source, hash, path }
    : { ...script.meta, format: "script", source, hash, path };
}

/** What the proposer chose wins over what the file says. */
function withConstraints(options: RunOptions, markdown: MarkdownWorkflow | null): RunOptions {
  const { timeoutMs, maxTurns } = markdown?.constraints ?? {};
  return {
    ...options,
    deadlineMs: options.deadlineMs ?? timeoutMs ?? undefined,
    maxTurns: options.maxTurns ?? maxTurns ?? undefined,
  };
}

/** A fixture that cannot be filled in is refused now, and not counted as a failed trial later. */
function checkFixtures(
  { subject, fixtures, setup, verify, cleanup }: MarkdownWorkflow,
  variables: Variables,
): void {
  const marker = "marker";
  if (setup) fillCommand(setup, { fixture: null, marker });
  for (const fixture of fixtures.length > 0 ? fixtures : [null]) {
    fillSubject(subject, { fixture, marker }, variables);
    for (const command of [verify, cleanup]) if (command) fillCommand(command, { fixture, marker });
  }
}
