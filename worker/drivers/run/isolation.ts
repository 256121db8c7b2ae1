import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { errorMessage, MusterError } from "@/server/core/errors";
import type { Lease } from "@/server/jobs/lease";
import type { Platform } from "@/server/platform/platform";
import { cloneFolder, pushBranches } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { knownSecrets } from "@/server/models/known-secrets";
import { openWorktree, sweepWorktrees, type Worktree, type WorktreeOptions } from "@/worker/agents/worktree";
import { addWarning } from "./add-warning";
import type { DriveState } from "./drive-state";
import type { Call } from "./journal";
import { keepDiff } from "./keep-diff";
import { RUN_CHECKOUT } from "./run-checkout";

const SPARE = "check";
const NO_GIT =
  "isolation: 'worktree' needs a git repository with at least one commit, and this project has none. Run git init and commit, or drop the option.";

/** Runs an agent in a worktree cut from the pinned commit. If there can be none, the agent fails. */
export async function inOwnWorktree(
  state: DriveState,
  call: Call,
  signal: AbortSignal,
  work: (directory: string) => Promise<AgentOutcome>,
): Promise<AgentOutcome> {
  const { platform, lease, run, journal, models, log } = state;
  const refuse = (message: string): AgentOutcome =>
    signal.aborted ? { status: "aborted" } : { status: "failed", cause: "isolation", message, tries: 0 };
  // The sweep after a crash records a branch on the call's row, so that row must exist first.
  await journal.commit();
  const clone = await cloneOf(state);
  const worktree = await cutWorktree(state, clone, {
    name: call.id,
    branch: branchName(run.id, call),
    signal,
  }).catch(errorMessage);
  if (typeof worktree === "string") return refuse((await knownSecrets(platform, models)).text(worktree));

  for (const text of worktree.warnings) log.warnOnce(text);
  const outcome = await work(worktree.directory);
  // A new holder may already be working in this worktree.
  await lease.confirm();
  const { branch, warnings = [] } = await worktree.close(`${run.workflow}: ${call.label}`);
  for (const text of warnings) log.warnOnce(`${call.label}: ${text}`);
  if (branch) await keepDiff(platform, lease, branch);
  // If this fails, the end of the drive tries again and says so.
  if (clone && branch && run.parentId === null)
    await pushBranches(platform, clone, [branch]).catch(() => undefined);
  journal.updateCall(call, { branch });
  return outcome;
}

/** A worktree such as each isolated agent gets, to look at and then discard. */
export async function openSpareWorktree(state: DriveState, signal: AbortSignal): Promise<Worktree> {
  const branch = `muster/${state.run.id}/${SPARE}`;
  return cutWorktree(state, await cloneOf(state), { name: SPARE, branch, signal });
}

/** The run's own checkout is gone by the time that a later drive sweeps a worktree up, so the clone holds it. */
async function cloneOf({ platform, run }: DriveState): Promise<string | null> {
  const { gitUrl } = await findProject(platform.db, run.projectId);
  return gitUrl === null ? null : cloneFolder(platform.env, run.projectId);
}

async function cutWorktree(
  { platform, run, settings, directory }: DriveState,
  clone: string | null,
  options: Pick<WorktreeOptions, "name" | "branch" | "signal">,
): Promise<Worktree> {
  if (!settings.checkout) throw new MusterError("invalid-input", NO_GIT);
  return openWorktree(platform, {
    ...options,
    repository: clone ?? directory,
    baseCommit: settings.checkout.commit,
    jobId: run.id,
    setup: settings.worktree,
    grants: settings.grants,
  });
}

/** Turns the worktrees that a crash left into branches. An agent that goes on takes its branch up again. */
export async function sweepRunWorktrees(platform: Platform, lease: Lease): Promise<void> {
  const warnings: string[] = [];
  const onWarning = (text: string): void => void warnings.push(text);
  const kept = await sweepWorktrees(platform, lease.id, { sparedName: RUN_CHECKOUT, onWarning });
  for (const text of warnings) await addWarning(lease, text);
  if (kept.length === 0) return;
  for (const { branch } of kept) await keepDiff(platform, lease, branch);
  await lease.write(async (tx) => {
    const { revision } = await tx.run.update({
      where: { id: lease.id },
      data: { revision: { increment: 1 } },
    });
    for (const { name, branch } of kept) {
      await tx.agentCall.updateMany({ where: { id: name }, data: { branch, revision } });
    }
  });
}

function branchName(runId: string, { position, label }: Call): string {
  const words = label.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return `muster/${runId}/${[position + 1, ...words.slice(0, 5)].join("-").slice(0, 60)}`;
}
