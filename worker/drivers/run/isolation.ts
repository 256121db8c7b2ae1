import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { errorMessage, MusterError } from "@/server/core/errors";
import { setupOf } from "@/server/core/runs/run-place-text";
import type { Lease } from "@/server/jobs/lease";
import { resolveCommit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { cloneFolder, pushBranches } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { changesOf, type LeftChanges } from "@/server/runs/reuse/left-changes";
import { knownSecrets } from "@/server/models/known-secrets";
import { openWorktree, sweepWorktrees, type Worktree, type WorktreeOptions } from "@/worker/agents/worktree";
import { addWarning } from "./add-warning";
import type { DriveState } from "./drive-state";
import type { Call } from "./journal";
import { keepDiff } from "./keep-diff";
import { nameOfKey, recordNamedBranch } from "./named-branches";
import { keptBranchNotice, RUN_CHECKOUT } from "./own-checkout";

type Drive = Pick<DriveState, "platform" | "run" | "settings">;

const SPARE = "check";
const NO_GIT =
  "A worktree needs a git repository with at least one commit, and this project has none. Run git init and commit, or drop the option.";

/** Runs an agent in a worktree cut from the pinned commit. If there can be none, the agent fails. */
export async function inOwnWorktree(
  state: DriveState,
  call: Call,
  signal: AbortSignal,
  work: (directory: string) => Promise<AgentOutcome>,
): Promise<AgentOutcome> {
  const { platform, lease, run, settings, journal, models, log } = state;
  // The sweep after a crash records a branch on the call's row, so that row must exist first.
  await journal.commit();
  const worktree = await cutWorktree(state, {
    name: call.id,
    branch: branchName(run.id, call),
    signal,
  }).catch(errorMessage);
  if (typeof worktree === "string")
    return refusal(signal, (await knownSecrets(platform, models)).text(worktree));

  for (const text of worktree.warnings) log.warnOnce(text);
  const outcome = await work(worktree.directory);
  // A new holder may already be working in this worktree.
  await lease.confirm();
  const { branch, warnings = [], ownBranches = [] } = await worktree.close(`${run.workflow}: ${call.label}`);
  for (const text of warnings) log.warnOnce(`${call.label}: ${text}`);
  journal.updateCall(call, { branch });
  if (branch === null) return outcome;

  await keepDiff(platform, lease, branch);
  const [repository, clone] = await Promise.all([repositoryOf(state), cloneOf(state)]);
  // If this fails, the end of the drive tries again and says so.
  if (clone && run.parentId === null) await pushBranches(platform, clone, [branch]).catch(() => undefined);
  const commit = await resolveCommit(repository, `refs/heads/${branch}`);
  noteWork(state, call, { commit, base: settings.checkout?.commit, ownBranches });
  return outcome;
}

/** Runs an agent in the run's worktree of that name. If there can be none, the agent fails. */
export async function inNamedWorktree(
  state: DriveState,
  { call, name }: { call: Call; name: string },
  signal: AbortSignal,
  work: (directory: string) => Promise<AgentOutcome>,
): Promise<AgentOutcome> {
  // An agent that goes on after a pause or a crash has done a part of its work already.
  const begun = changesOf(call).worktree;
  try {
    const used = await state.worktrees.use(name, { label: call.label, signal }, (directory, start) => {
      if (!begun && start) noteWork(state, call, { worktree: start });
      return work(directory);
    });
    const worktree = used.mark ? { ...used.mark, before: (begun ?? used.mark).before } : undefined;
    noteWork(state, call, { worktree, ownBranches: used.ownBranches });
    state.journal.updateCall(call, { branch: worktree?.before === worktree?.after ? null : used.branch });
    return used.result;
  } catch (error) {
    if (error instanceof WorktreeFault) return refusal(signal, error.message);
    throw error;
  }
}

/** No worktree could be made. That fails the step, and not the run. */
export class WorktreeFault extends MusterError {}

function refusal(signal: AbortSignal, message: string): AgentOutcome {
  return signal.aborted ? { status: "aborted" } : { status: "failed", cause: "isolation", message, tries: 0 };
}

/** Journals an agent's commits, by which a rerun knows its work. */
function noteWork({ journal, log }: DriveState, call: Call, changes: Partial<LeftChanges>): void {
  for (const branch of changes.ownBranches ?? []) log.warnOnce(keptBranchNotice(branch));
  journal.updateCall(call, { changesJson: JSON.stringify(changes) });
}

/** A worktree such as each isolated agent gets, to look at and then discard. */
export function openSpareWorktree(state: DriveState, signal: AbortSignal): Promise<Worktree> {
  return cutWorktree(state, { name: SPARE, branch: `muster/${state.run.id}/${SPARE}`, signal });
}

async function cloneOf({ platform, run }: Drive): Promise<string | null> {
  const { gitUrl } = await findProject(platform.db, run.projectId);
  return gitUrl === null ? null : cloneFolder(platform.env, run.projectId);
}

/** Never the run's own checkout, which is gone by the time that a later drive sweeps a worktree up. */
export async function repositoryOf(state: Drive): Promise<string> {
  const { platform, run, settings } = state;
  return (
    (await cloneOf(state)) ??
    settings.directory ??
    projectDirectory(platform, await findProject(platform.db, run.projectId))
  );
}

export async function cutWorktree(
  state: Drive,
  options: Pick<WorktreeOptions, "name" | "branch" | "isLasting" | "signal">,
): Promise<Worktree> {
  const { platform, run, settings } = state;
  if (!settings.checkout) throw new MusterError("invalid-input", NO_GIT);
  return openWorktree(platform, {
    ...options,
    repository: await repositoryOf(state),
    baseCommit: settings.checkout.commit,
    jobId: run.id,
    // The next trial must find the repository as this one did.
    keepsOwnBranches: run.parentId === null,
    setup: setupOf(settings),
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
  for (const { name: key, branch } of kept) {
    const name = nameOfKey(key);
    await (name === null
      ? keepDiff(platform, lease, branch)
      : recordNamedBranch({ platform, lease }, name, branch));
  }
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
