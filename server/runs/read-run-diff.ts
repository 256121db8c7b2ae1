import { MusterError } from "@/server/core/errors";
import type { BranchDiff } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { findBranch } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { directoryWith } from "@/server/projects/project-directory";
import { maskedDiff } from "./branches/read-changes";
import { findRun } from "./find-run";
import { readKeptDiff } from "./kept-diff";
import { settingsOf } from "./run-settings";

/** What the branch with a run's own edits changes against its base commit. */
export async function readRunDiff(ctx: Context, input: { id: string }): Promise<BranchDiff> {
  const run = await findRun(ctx.db, input.id, { evenDeleted: true });
  const { checkout } = settingsOf(run);
  if (run.branch === null || checkout === null)
    throw new MusterError("not-found", "This run kept no branch.");
  const kept = await readKeptDiff(ctx.db, { runId: run.id, branch: run.branch });
  if (kept) return kept;
  const clone = await directoryWith(ctx, await findProject(ctx.db, run.projectId), checkout.commit);
  return maskedDiff(ctx, clone, { base: checkout.commit, commit: await findBranch(ctx, clone, run.branch) });
}
