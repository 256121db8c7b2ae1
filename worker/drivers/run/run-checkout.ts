import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import type { Lease } from "@/server/jobs/lease";
import { resolveCommit, tryGit } from "@/server/platform/git";
import { entryAt } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import {
  cloneFolder,
  cloneProject,
  fetchBranchesOf,
  fetchCommit,
  pushBranches,
} from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import type { RunRow } from "@/server/runs/find-run";
import { hasOwnCheckout, settingsOf } from "@/server/runs/run-settings";
import { jobsWithWorktrees, sweepWorktrees, type Worktree } from "@/worker/agents/worktree";
import { listBranches } from "@/worker/agents/worktree-work";
import { addWarning } from "./add-warning";
import { FolderCheckout } from "./folder-checkout";
import { closeOwnCheckout, openOwnCheckout, recordOwnBranch, type RunCheckout } from "./own-checkout";

/** Null for a run that works in the project's folder, or has been given another. */
export async function runCheckout(
  platform: Platform,
  lease: Lease,
  run: RunRow,
): Promise<RunCheckout | null> {
  const settings = settingsOf(run);
  const { directory, checkout } = settings;
  if (run.dryRun || directory !== null || checkout === null) return null;
  const project = await findProject(platform.db, run.projectId);
  const [{ gitUrl }, { commit }] = [project, checkout];
  if (gitUrl !== null) return new CloneCheckout(platform, lease, run, { gitUrl, commit });
  return hasOwnCheckout(settings) ? new FolderCheckout(platform, lease, run, { project, commit }) : null;
}

/**
 * In a project that is a git URL, a run's own checkout of its pinned commit. The job is tied to this host from the first tool call that may change
 * a file, and freed only once all its edits are on branches at the origin.
 */
class CloneCheckout implements RunCheckout {
  private readonly clone: string;
  /** Tells a host that has the run's files from one that only has the same name, such as a new container. */
  private readonly marker: string;
  private worktree?: Worktree;

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly run: RunRow,
    private readonly origin: { gitUrl: string; commit: string },
  ) {
    this.clone = cloneFolder(platform.env, run.projectId);
    this.marker = path.join(this.clone, ".git", `muster-${run.id}`);
  }

  /** What a free run left here holds nothing that its journal knows of, and other hosts may have gone on since. */
  async dropLeftovers(): Promise<void> {
    if (this.lease.staysOnHost) return;
    for (const { branch } of await sweepWorktrees(this.platform, this.run.id))
      await this.deleteBranch(branch);
  }

  async open(signal: AbortSignal): Promise<string> {
    const { platform, lease, run, clone } = this;
    const { runtime } = settingsOf(run);
    if (lease.staysOnHost && !(await entryAt(this.marker))) {
      throw new MusterError(
        "not-found",
        `This run's edits were in ${platform.env.home} on ${platform.env.host}, and are no longer there. Restore that folder and resume, or start a new run.`,
      );
    }
    await cloneProject(platform, run.projectId, this.origin.gitUrl);
    await fetchCommit(platform, clone, this.origin.commit);
    if (!lease.staysOnHost) await this.fetchEarlierEdits();
    await fs.writeFile(this.marker, "");
    // An outside program keeps its conversations on this disk.
    if (runtime !== "builtin") lease.stayOnHost();
    this.worktree = await openOwnCheckout(platform, run, {
      repository: clone,
      baseCommit: this.origin.commit,
      signal,
    });
    return this.worktree.directory;
  }

  /** Commits and pushes the run's edits, so that any host can go on. It can be repeated. */
  async putAway(): Promise<void> {
    const { platform, lease, run } = this;
    if (!(await entryAt(this.marker))) return;
    // A new holder may already be working in this checkout.
    await lease.confirm();
    if (this.worktree && !lease.staysOnHost) {
      await this.worktree.discard();
      return fs.rm(this.marker, { force: true });
    }
    const branch = await closeOwnCheckout(platform, lease, run, this.worktree);
    if (run.parentId !== null) {
      // A trial is judged by its output. Nobody wants a branch of each.
      if (branch) await this.deleteBranch(branch);
    } else {
      if (branch) await recordOwnBranch(platform, lease, branch);
      if (!(await this.pushEdits()) || settingsOf(run).runtime !== "builtin") return;
    }
    if ((await jobsWithWorktrees(platform.env)).includes(run.id)) return;
    await lease.leaveHost();
    await fs.rm(this.marker, { force: true });
  }

  private async fetchEarlierEdits(): Promise<void> {
    const { platform, run, clone } = this;
    const isolated = await platform.db.agentCall.count({ where: { runId: run.id, branch: { not: null } } });
    const named = await platform.db.runWorktree.count({ where: { runId: run.id } });
    if (run.branch === null && isolated + named === 0) return;
    await fetchBranchesOf(platform, clone, run.id);
    if (run.branch === null || (await resolveCommit(clone, `refs/heads/${run.branch}`))) return;
    throw new MusterError(
      "not-found",
      `This run's edits were on the branch ${run.branch}, which the origin no longer has. Restore it and resume, or start a new run.`,
    );
  }

  private async pushEdits(): Promise<boolean> {
    const { platform, lease, run, clone } = this;
    const branches = await listBranches(clone);
    const own = branches.filter((branch) => branch.replaceAll("/", "-").startsWith(`muster-${run.id}-`));
    try {
      await pushBranches(platform, clone, own);
      return true;
    } catch (error) {
      lease.stayOnHost();
      await addWarning(
        lease,
        `The run's branches are only in ${clone} on ${platform.env.host}. ${errorMessage(error)}`,
      );
      return false;
    }
  }

  private async deleteBranch(branch: string): Promise<void> {
    await tryGit(this.clone, ["branch", "-D", branch]);
  }
}
