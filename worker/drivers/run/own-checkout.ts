/** What the two kinds of a run's own checkout share: that of a git URL's clone, and that of a folder. */
import { NO_SETUP } from "@/server/core/runs/run-place-text";
import type { Lease } from "@/server/jobs/lease";
import type { Platform } from "@/server/platform/platform";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { openWorktree, sweepWorktrees, type Worktree, type WorktreeOptions } from "@/worker/agents/worktree";
import { addWarning } from "./add-warning";
import { keepDiff } from "./keep-diff";

export const RUN_CHECKOUT = "run";

export interface RunCheckout {
  /** Removes what an earlier drive left and the journal knows nothing of. */
  dropLeftovers?(): Promise<void>;
  /** Gives the folder in which the run's agents work. */
  open(signal: AbortSignal): Promise<string>;
  /** Puts the run's edits on its branch. It can be repeated. */
  putAway(): Promise<void>;
}

export function keptBranchNotice(branch: string): string {
  return `An agent made the branch ${branch}, which is kept.`;
}

export function openOwnCheckout(
  platform: Platform,
  run: RunRow,
  options: Pick<WorktreeOptions, "repository" | "baseCommit" | "seedCommit" | "signal">,
): Promise<Worktree> {
  const { access, worktree, grants } = settingsOf(run);
  const isTrial = run.parentId !== null;
  return openWorktree(platform, {
    ...options,
    ...{ jobId: run.id, name: RUN_CHECKOUT, branch: run.branch ?? `muster/${run.id}/edits`, grants },
    ...{ isLasting: !isTrial, keepsOwnBranches: !isTrial },
    setup: access === "read" ? NO_SETUP : worktree,
  });
}

/** Gives the branch with the run's edits. Without `worktree`, it closes what an earlier drive left open. */
export async function closeOwnCheckout(
  platform: Platform,
  lease: Lease,
  run: RunRow,
  worktree: Worktree | undefined,
): Promise<string | null> {
  const closed = await worktree?.close(`${run.workflow}: the edits of ${run.id}`);
  const warnings = [...(closed?.warnings ?? []), ...(closed?.ownBranches ?? []).map(keptBranchNotice)];
  const kept = closed
    ? []
    : await sweepWorktrees(platform, run.id, { onWarning: (text) => warnings.push(text) });
  for (const text of warnings) await addWarning(lease, text);
  return (closed ?? kept.find(({ name }) => name === RUN_CHECKOUT))?.branch ?? null;
}

export async function recordOwnBranch(platform: Platform, lease: Lease, branch: string): Promise<void> {
  await keepDiff(platform, lease, branch);
  const data = { branch, revision: { increment: 1 } };
  await lease.write((tx) => tx.run.updateMany({ where: { id: lease.id }, data }));
}
