import type { Lease } from "@/server/jobs/lease";
import type { BranchDiff } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { maskedDiff } from "@/server/runs/branches/read-changes";
import { findRun } from "@/server/runs/find-run";
import { storeKeptDiff } from "@/server/runs/kept-diff";
import { settingsOf } from "@/server/runs/run-settings";

/** Stores what a branch of the lease's run changes, since people delete a branch once it is merged. */
export async function keepDiff(platform: Platform, lease: Lease, branch: string): Promise<void> {
  const diff = await readDiff(platform, lease.id, branch).catch((error: unknown) => {
    platform.log.warn({ err: error, job: lease.id, branch }, "A branch's diff could not be kept");
    return null;
  });
  if (diff) await lease.write((tx) => storeKeptDiff(tx, { runId: lease.id, branch }, diff));
}

async function readDiff(platform: Platform, runId: string, branch: string): Promise<BranchDiff | null> {
  const run = await findRun(platform.db, runId, { evenDeleted: true });
  const { checkout } = settingsOf(run);
  if (checkout === null) return null;
  const repository = await projectDirectory(platform, await findProject(platform.db, run.projectId));
  return maskedDiff(platform, repository, { base: checkout.commit, commit: branch });
}
