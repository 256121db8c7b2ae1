import { commitOfTrial, hasPinnedCases } from "@/server/measurements/case-commits";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { git, tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { directoryWith, projectDirectory } from "@/server/projects/project-directory";
import { openWorktree, sweepWorktrees, type Worktree } from "@/worker/agents/worktree";

const SHARED = "shared";
const WORK = "What a measurement's trials left";

/** The worktrees of one measurement: none, one for all its trials, or one for each. */
export class TrialPlaces {
  private readonly open = new Map<string, Promise<Worktree>>();

  constructor(
    private readonly platform: Platform,
    private readonly subject: PinnedSubject,
    private readonly signal: AbortSignal,
  ) {}

  /** Where a trial runs, or with no index the Setup Command. Null is the folder that its settings name. */
  async directoryOf(index?: number): Promise<string | null> {
    const { id, settings, project } = this.subject;
    const pinned = index === undefined ? null : commitOfTrial(this.subject, index);
    const snapshot = pinned ?? this.subject.snapshot;
    const hasOwn = index !== undefined && (settings.worktree || pinned !== null);
    const name = hasOwn ? nameOf(index) : settings.atSnapshot ? SHARED : null;
    if (name === null || snapshot === null) return null;
    const worktree =
      this.open.get(name) ??
      directoryWith(this.platform, project, snapshot).then((repository) =>
        openWorktree(this.platform, {
          ...{ repository, name, baseCommit: snapshot, jobId: id, signal: this.signal },
          ...{ branch: `muster/${id}/${name}`, setup: settings.run.worktree, grants: settings.run.grants },
        }),
      );
    this.open.set(name, worktree);
    return (await worktree).directory;
  }

  /** Removes a trial's own worktree. What an unverified trial left stays on a branch, for its next verification. */
  async release(index: number, { keepsWork }: { keepsWork: boolean }): Promise<void> {
    const worktree = await this.open.get(nameOf(index));
    this.open.delete(nameOf(index));
    const branch = (await worktree?.close(WORK))?.branch;
    if (!branch || keepsWork) return;
    await tryGit(await projectDirectory(this.platform, this.subject.project), ["branch", "-D", branch]);
  }
}

/** Removes the worktrees of a measurement that has ended, and the branches that no unverified trial needs. */
export async function sweepTrialPlaces(platform: Platform, subject: PinnedSubject): Promise<void> {
  const { id, settings, project } = subject;
  if (!settings.worktree && !settings.atSnapshot && !hasPinnedCases(subject)) return;
  await sweepWorktrees(platform, id);
  const unverified = await platform.db.trial.findMany({
    where: { measurementId: id, outcome: "unverified" },
    select: { index: true },
  });
  const needed = unverified.flatMap(({ index }) =>
    [nameOf(index), SHARED].map((name) => `muster/${id}/${name}`),
  );
  const repository = await projectDirectory(platform, project);
  const listed = await git(repository, [
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    `refs/heads/muster/${id}/`,
  ]);
  for (const branch of listed.split("\n")) {
    if (branch && !needed.includes(branch)) await tryGit(repository, ["branch", "-D", branch]);
  }
}

function nameOf(index: number): string {
  return `trial-${index}`;
}
