import type { Lease } from "@/server/jobs/lease";
import { resolveCommit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { seedBranch } from "@/server/runs/branches/seed-branch";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import type { Worktree } from "@/worker/agents/worktree";
import { closeOwnCheckout, openOwnCheckout, recordOwnBranch, type RunCheckout } from "./own-checkout";

/** The checkout of a run that was given a worktree or a ref. Its branch stays in the project's repository. */
export class FolderCheckout implements RunCheckout {
  private worktree?: Worktree;

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly run: RunRow,
    private readonly base: { project: Project; commit: string },
  ) {}

  async open(signal: AbortSignal): Promise<string> {
    const { platform, run } = this;
    const { project, commit } = this.base;
    const repository = await projectDirectory(platform, project);
    const seed = run.branch !== null ? null : await seedBranch(platform.db, settingsOf(run));
    const seedCommit = (seed && (await resolveCommit(repository, `refs/heads/${seed}`))) ?? undefined;
    this.worktree = await openOwnCheckout(platform, run, {
      repository,
      baseCommit: commit,
      seedCommit,
      signal,
    });
    return this.worktree.directory;
  }

  async putAway(): Promise<void> {
    const { platform, lease, run, worktree } = this;
    // A new holder may already be working in this checkout.
    await lease.confirm();
    const branch = await closeOwnCheckout(platform, lease, run, worktree);
    if (branch) await recordOwnBranch(platform, lease, branch);
  }
}
