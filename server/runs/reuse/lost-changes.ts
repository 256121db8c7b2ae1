import { gitRoot, tryGit } from "@/server/platform/git";
import { findBranch } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { seedBranch } from "@/server/runs/branches/seed-branch";
import { readKeptDiff } from "@/server/runs/kept-diff";
import type { EarlierAnswer, ReuseScope } from "./answer-finder";
import { changesOf, hashFile, type LeftChanges } from "./left-changes";

type Version = { hash: string | null; order: number };

/** Tells whether what earlier agents changed is still there. It remembers what it reads, so make one for each batch. */
export class LostChanges {
  private readonly hashes = new Map<string, string | null>();
  private readonly versionsByRun = new Map<string, Map<string, Version[]>>();
  private branches?: Set<string>;
  private isSeeded?: Promise<boolean>;

  constructor(private readonly scope: ReuseScope) {}

  /** Why the answer no longer holds, or null if it does. */
  async of(answer: EarlierAnswer): Promise<string | null> {
    const { commit, files, worktree } = changesOf(answer);
    const { runId, branch } = answer;
    if (
      branch !== null &&
      !(await this.hasBranch(branch)) &&
      !(await this.isMerged({ runId, branch }, worktree?.after ?? commit))
    )
      return `Its branch ${branch} was deleted without being merged.`;
    if (files.length > 0 && !this.scope.worker && (await (this.isSeeded ??= this.willBeSeeded())))
      return null;
    for (const file of files) {
      if (!(await this.isAsLeft(answer, file))) return `${file.path} is no longer as it left it.`;
    }
    return null;
  }

  /** A plan has only the project's folder to look at, where a run in a worktree left nothing. */
  private async willBeSeeded(): Promise<boolean> {
    const branch = await seedBranch(this.scope.platform.db, this.scope.settings);
    return branch !== null && this.hasBranch(branch);
  }

  /** A file that a later agent of the same run went on to change still counts. */
  private async isAsLeft(
    answer: EarlierAnswer,
    { path, hash }: LeftChanges["files"][number],
  ): Promise<boolean> {
    if (!this.hashes.has(path)) this.hashes.set(path, await hashFile(this.scope.directory, path));
    const today = this.hashes.get(path);
    if (today === hash) return true;
    const versions = (await this.versionsIn(answer.runId)).get(path) ?? [];
    return versions.some((version) => version.hash === today && version.order > (answer.releaseOrder ?? 0));
  }

  private async versionsIn(runId: string): Promise<Map<string, Version[]>> {
    const known = this.versionsByRun.get(runId);
    if (known) return known;
    const versions = new Map<string, Version[]>();
    const calls = await this.scope.platform.db.agentCall.findMany({
      where: { runId, changesJson: { not: null } },
      select: { changesJson: true, releaseOrder: true },
    });
    for (const call of calls) {
      for (const { path, hash } of changesOf(call).files)
        versions.set(path, [...(versions.get(path) ?? []), { hash, order: call.releaseOrder ?? Infinity }]);
    }
    this.versionsByRun.set(runId, versions);
    return versions;
  }

  private async hasBranch(branch: string): Promise<boolean> {
    if (!this.branches) {
      const { platform, run, directory } = this.scope;
      const project = await findProject(platform.db, run.projectId);
      // Another host may have pushed it. An origin that is out of reach leaves what this host knows.
      if (project.gitUrl !== null)
        await findBranch(platform, await projectDirectory(platform, project), branch).catch(() => null);
      const refs = await tryGit(directory, [
        "for-each-ref",
        "--format=%(refname)",
        "refs/heads",
        "refs/remotes/origin",
      ]);
      this.branches = new Set(
        refs?.split("\n").map((ref) => ref.replace(/^refs\/(heads|remotes\/origin)\//, "")),
      );
    }
    return this.branches.has(branch);
  }

  /** A squashed or picked change has another commit, and is known by its patch. */
  private async isMerged(key: { runId: string; branch: string }, commit: string | null): Promise<boolean> {
    const root = await gitRoot(this.scope.directory);
    if (root === null) return false;
    if (commit !== null && (await tryGit(root, ["merge-base", "--is-ancestor", commit, "HEAD"])) !== null)
      return true;
    const diff = await readKeptDiff(this.scope.platform.db, key);
    if (!diff || diff.isTruncated) return false;
    return (await tryGit(root, ["apply", "--reverse", "--check"], { input: diff.patch })) !== null;
  }
}
