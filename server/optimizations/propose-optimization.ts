import type { z } from "zod";
import { requireRole } from "@/server/core/team/actor";
import { CATEGORIES } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { optimizationOptionsSchema, searchesModels } from "@/server/core/optimizations/optimization-options";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { LATEST_PROOF_EDITION } from "@/server/core/optimizations/proof-rules";
import { validate } from "@/server/core/validate";
import { announceJob } from "@/server/jobs/wake-job";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import {
  createMeasurement,
  draftMeasurement,
  type MeasurementProposal,
} from "@/server/measurements/propose-measurement";
import { takeSnapshot } from "@/server/measurements/snapshots";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { projectDirectory } from "@/server/projects/project-directory";
import { addCard } from "@/server/sessions/add-card";
import { checkApprover } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { submitWork } from "@/server/work/decide";
import { proposedBy } from "@/server/core/work/proposers";
import { checkCanOptimize } from "./check-can-optimize";
import type { OptimizationRow, Progress, StoredOptions } from "./find-optimization";
import { chooseHeldOut, shownCases, studyRunsOf } from "./holdout";
import { refuseIgnoredScripts, withUsualCopies } from "./ignored-files";
import { optimizationLifeCycle } from "./life-cycle";
import { readMayEdit } from "./may-edit";
import { asOwnWorkflow } from "./own-workflow";
import { readOptimization } from "./read-optimization";
import { checkSearchOptions, draftSearch } from "./search-space";

/** `options.maxCostUsd` caps the trials and the fixers together. */
export type OptimizationProposal = z.input<typeof optimizationOptionsSchema> &
  Pick<MeasurementProposal, "projectId" | "workflow" | "args" | "options" | "approve" | "sessionId">;

export async function proposeOptimization(
  ctx: Context,
  proposal: OptimizationProposal,
): Promise<OptimizationDetail> {
  const { actor } = ctx;
  requireRole(actor, "member", "propose an optimization");
  const { approve, sessionId } = proposal;
  const chosen = validate(optimizationOptionsSchema, proposal);
  checkSearchOptions(chosen);
  // A search's models are not variants of the baseline.
  const proposed = await draftMeasurement(ctx, { ...proposal, ...chosen, models: undefined });
  const { draft: measured, search } = searchesModels(chosen)
    ? await draftSearch(ctx, proposed, chosen.models)
    : { draft: proposed, search: null };
  const fixesNothing = chosen.baselineOnly || search !== null;
  const directory = await projectDirectory(ctx, measured.project);
  const mayEdit = readMayEdit(directory, chosen.mayEdit);
  const own = fixesNothing ? measured : await asOwnWorkflow(ctx, directory, measured);
  const draft = await atSnapshot(directory, own, fixesNothing);
  const heldOut =
    chosen.holdout === null || chosen.baselineOnly ? [] : chooseHeldOut(draft.markdown, chosen.holdout);
  const studyRuns = heldOut.length === 0 ? 0 : studyRunsOf(shownCases(draft.markdown, heldOut), chosen.runs);
  const recoverable = CATEGORIES.filter((category) => draft.markdown?.recovery[category]);
  const hasPreparation = draft.markdown?.setup ?? draft.markdown?.rebuild ?? recoverable[0];
  if (chosen.worktree && hasPreparation) {
    throw new MusterError(
      "invalid-input",
      "Setup, Rebuild and recovery commands run once for each version, so a trial in a worktree of its own would lack what they make. Let the trials share a worktree, or move those steps into the Run Command.",
    );
  }
  const options: StoredOptions = {
    ...chosen,
    mayEdit,
    heldOut,
    studyRuns,
    caseCount: draft.markdown?.fixtures.length ?? 0,
    recoverable,
    search,
    edition: LATEST_PROOF_EDITION,
  };
  if (approve) {
    checkApprover(actor, "optimization", draft.project);
    await checkCanOptimize(ctx, draft, options);
  }

  const id = newId("optimization");
  await ctx.db.$transaction(async (tx) => {
    const baseline = await createMeasurement(ctx, tx, { ...draft, maxCostUsd: null }, { parentId: id });
    const progress: Progress = {
      ...{ steps: [], currentId: baseline.id, latestId: baseline.id, counted: {} },
      ...{ started: {}, spacingMs: null, remedies: [], searchSteps: [] },
    };
    const row = (await tx.optimization.create({
      data: {
        ...{ id, sessionId, projectId: baseline.projectId, workflow: baseline.workflow },
        ...{ baselineId: baseline.id, host: draft.settings.run.host, maxCostUsd: draft.maxCostUsd },
        ...{ status: "awaiting-approval", ...proposedBy(actor) },
        searchesModels: search !== null,
        optionsJson: JSON.stringify(options),
        progressJson: JSON.stringify(progress),
      },
    })) as OptimizationRow;
    await auditWork(tx, optimizationLifeCycle, row, { actor, verb: "propose", didWhat: "proposed" });
    await submitWork(ctx, tx, optimizationLifeCycle, row, { approve });
    if (sessionId) await addCard(tx, actor, { sessionId, subjectId: id });
  });
  if (approve) await announceJob(ctx, id);
  return readOptimization(ctx, { id });
}

/**
 * Pins the project's files as they are now, uncommitted work included. Every trial runs on a copy of them. A
 * baseline or a search for models fixes nothing, so it does without git.
 */
async function atSnapshot(
  directory: string,
  draft: MeasurementDraft,
  fixesNothing: boolean,
): Promise<MeasurementDraft> {
  const { settings, text } = draft;
  if (!draft.markdown && !fixesNothing) {
    throw new MusterError(
      "invalid-workflow",
      `${text.name} is a bare script, so a fix that deleted its work would pass. Write a workflow.md with "Script: ${text.path ?? text.name}" as its Run Command, give it Success Criteria or a Verify Command, and optimize that file.`,
    );
  }
  const taken = await takeSnapshot(directory, draft.snapshot);
  if (!taken && fixesNothing) return draft;
  if (!taken) {
    throw new MusterError(
      "invalid-input",
      `Fixes are made in git worktrees, and ${directory} is not a git repository with a commit. Run git init and commit first.`,
    );
  }
  const scripts = [draft.input.script, ...draft.input.children].flatMap((script) => script?.path ?? []);
  if (!fixesNothing) await refuseIgnoredScripts(directory, scripts);
  const run = { ...settings.run, worktree: await withUsualCopies(directory, settings.run.worktree) };
  return { ...draft, snapshot: taken.snapshot, settings: { ...settings, run, atSnapshot: true } };
}
