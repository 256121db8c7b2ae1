import { MusterError } from "@/server/core/errors";
import { type MergeOptions, mergeOptionsSchema, type MergeView } from "@/server/core/merges/merge-view";
import { type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import { requireRole } from "@/server/core/team/actor";
import { validate } from "@/server/core/validate";
import { proposedBy } from "@/server/core/work/proposers";
import { announceJob } from "@/server/jobs/wake-job";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { baseOfRun, chooseChanges, readBranches } from "@/server/runs/branches/find-changes";
import { findRun } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { addCard } from "@/server/sessions/add-card";
import { checkApprover } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { submitWork } from "@/server/work/decide";
import { MERGE_BODY, type MergeProgress, type MergeRequest, type MergeRow } from "./find-merge";
import { mergeLifeCycle } from "./life-cycle";
import { defaultChoices, withChoices } from "./merge-runs";
import { readMerge } from "./read-merge";
import { checkCanResolve } from "./read-plan";
import { findTarget } from "./target-branch";

export interface MergeProposal extends MergeOptions {
  runId: string;
  /** The resolver's model, runtime, access and cap, and the time limit of each check. */
  options?: RunOptions;
  approve?: boolean;
  sessionId?: string;
}

export async function proposeMerge(ctx: Context, proposal: MergeProposal): Promise<MergeView> {
  const { db, actor } = ctx;
  requireRole(actor, "member", "propose a merge");
  const { into = null, check = null, resolve = false, ...choice } = validate(mergeOptionsSchema, proposal);
  const options = validate(runOptionsSchema, proposal.options ?? {});
  if (actor.kind === "agent" && options.maxCostUsd !== undefined)
    throw new MusterError(
      "forbidden",
      "An agent cannot set a merge's cap. The person who approves the plan can.",
    );
  const run = await findRun(db, proposal.runId);
  const project = await findProject(db, run.projectId);
  const isGitUrl = project.gitUrl !== null;
  const branches = await readBranches(ctx, project);
  const changes = await chooseChanges(db, run, branches, choice);
  const onto = (into && (await findTarget(branches, into, isGitUrl))) ?? baseOfRun(run);
  const request: MergeRequest = { onto, into, check, resolve, isGitUrl, changes };
  const choices = withChoices(defaultChoices(project, settingsOf(run)), options);

  const isFree = actor.kind === "person" && !needsApproval(project, request);
  const approve = isFree || proposal.approve === true;
  if (approve && !isFree) checkApprover(actor, "merge", project);
  if (approve && resolve) await checkCanResolve(ctx, project, choices);
  // Branches that could not be pushed are in this host's clone alone.
  const isOnlyHere = changes.some(({ branch, commit }) => branches.atOrigin.get(branch) !== commit && commit);
  const progress: MergeProgress = { started: {}, checks: [], resolutions: {}, verdicts: {} };

  const id = newId("merge");
  const { sessionId } = proposal;
  await db.$transaction(async (tx) => {
    const proposed = (await tx.merge.create({
      data: {
        ...{ id, sessionId, projectId: project.id, runId: run.id, versionId: run.versionId },
        ...{ workflow: run.workflow, status: "awaiting-approval", ...proposedBy(actor), ...choices },
        host: project.host ?? (isOnlyHere ? ctx.env.host : null),
        requestJson: JSON.stringify(request),
        progressJson: JSON.stringify(progress),
      },
      omit: MERGE_BODY,
    })) as MergeRow;
    await auditWork(tx, mergeLifeCycle, proposed, { actor, verb: "propose", didWhat: "proposed" });
    await submitWork(ctx, tx, mergeLifeCycle, proposed, { approve });
    if (sessionId) await addCard(tx, actor, { sessionId, subjectId: id });
  });
  if (approve) await announceJob(ctx, id);
  return readMerge(ctx, { id });
}

/** A merge that runs no command, spends nothing and writes no branch that others share has nothing to approve. */
function needsApproval({ settings }: Project, { check, resolve, into, isGitUrl }: MergeRequest): boolean {
  return check !== null || resolve || (into !== null && (isGitUrl || settings.requireSecondApprover));
}
