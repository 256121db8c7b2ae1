import { isMusterError, MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { describePinnedRef, type PinnedRef } from "@/server/core/runs/pinned-ref";
import { LOOK_EVERY } from "@/server/core/statistics/verdicts";
import { requireRole } from "@/server/core/team/actor";
import type { Context } from "@/server/platform/platform";
import { withFilesOf } from "@/server/projects/commit-files";
import { findProject, type Project } from "@/server/projects/project";
import { latestDirectory } from "@/server/projects/project-directory";
import { resolveRef } from "@/server/projects/refs";
import { checkoutAt } from "@/server/runs/run-place";
import type { MeasurementDraft } from "./pinned-subject";
import { draftMeasurement, type MeasurementProposal } from "./propose-measurement";
import { proposeSettlement } from "./settle-comparison";
import { withRealModel } from "./variants";

export interface RevisionComparison extends Omit<
  MeasurementProposal,
  "workflow" | "minRate" | "models" | "runtimes"
> {
  /** A name or a path in the project, which is looked up in each commit. */
  workflow: string;
  base: string;
  head: string;
  /** The most trials of each side. */
  runs?: number;
}

/**
 * Proposes fresh trials of a workflow at two commits, in turns, until there is a verdict. Each side runs its own
 * commit's workflow on that commit's files. It gives the head's measurement, whose `rivalId` is the base's.
 */
export async function compareRevisions(ctx: Context, input: RevisionComparison): Promise<MeasurementDetail> {
  requireRole(ctx.actor, "member", "compare two commits");
  const project = await findProject(ctx.db, input.projectId);
  const repository = await latestDirectory(ctx, project);
  const base = await resolveRef(ctx, project, input.base);
  const head = await resolveRef(ctx, project, input.head);
  if (base.commit === head.commit) {
    throw new MusterError(
      "invalid-input",
      `${base.given} and ${head.given} are both the commit ${base.commit.slice(0, 10)}, so there is nothing to compare. Commit your change first.`,
    );
  }
  const before = await draftAt(ctx, { project, repository }, base, input);
  const after = await draftAt(ctx, { project, repository }, head, input);
  return proposeSettlement(ctx, [before, after], input);
}

async function draftAt(
  ctx: Context,
  { project, repository }: { project: Project; repository: string },
  ref: PinnedRef,
  input: RevisionComparison,
): Promise<MeasurementDraft> {
  const { runs: mostRuns } = input;
  const runs = Math.min(mostRuns ?? Infinity, LOOK_EVERY);
  const proposal = { ...input, workflow: { name: input.workflow }, runs };
  const draft = await withFilesOf(repository, ref.commit, (directory) =>
    draftMeasurement(ctx, proposal, { directory, commit: ref.commit }).catch((error: unknown) => {
      if (!isMusterError(error)) throw error;
      const message = error.message.replaceAll(`${directory}/`, "").replaceAll(directory, project.name);
      throw new MusterError(error.code, `In ${describePinnedRef(ref)}: ${message}`, error.line);
    }),
  );
  const run = { ...draft.settings.run, checkout: checkoutAt(ref) };
  return withRealModel(ctx, { ...draft, settings: { ...draft.settings, run, ref, mostRuns } });
}
