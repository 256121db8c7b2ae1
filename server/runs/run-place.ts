import { MusterError } from "@/server/core/errors";
import { describeRef, type PinnedRef } from "@/server/core/runs/pinned-ref";
import type { RunOptions } from "@/server/core/runs/run-options";
import { describeCheckout } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { resolveRef } from "@/server/projects/refs";
import { type Choices, type RunSettings, settingsOf, withOptions } from "./run-settings";

/** `withOptions`, and the two options that say where a run works: `ref` and `inWorktree`. */
export async function withPlace(
  platform: Platform,
  project: Project,
  run: Choices,
  { ref: revision, inWorktree, ...options }: RunOptions,
  /** Stands where the options name no ref. */
  earlierRef?: PinnedRef,
): Promise<Choices> {
  const choices = withOptions(run, options);
  const settings = settingsOf(choices);
  const place: Partial<RunSettings> = {};
  if (inWorktree !== undefined) place.inWorktree = inWorktree;
  if (revision === undefined && earlierRef) {
    Object.assign(place, atRef(earlierRef));
  } else if (revision === null && settings.ref) {
    place.ref = undefined;
    place.checkout = await describeCheckout(await projectDirectory(platform, project));
  } else if (typeof revision === "string" && revision !== settings.ref?.given) {
    Object.assign(place, atRef(await resolveRef(platform, project, revision)));
  }
  const placed = { ...settings, ...place };
  if (placed.inWorktree && placed.checkout === null) {
    throw new MusterError(
      "invalid-input",
      `A worktree needs a git repository with a commit, and ${project.name} has none. Run git init and commit, or do without a worktree.`,
    );
  }
  return { ...choices, settingsJson: JSON.stringify(placed) };
}

/** The settings of a run that works on a ref. */
function atRef(ref: PinnedRef): Pick<RunSettings, "ref" | "checkout"> {
  const branch = ref.kind === "branch" ? ref.name.replace(/^refs\/(heads|remotes)\//, "") : null;
  return { ref, checkout: { commit: ref.commit, branch, hasUncommittedChanges: false } };
}

export function refNameOf(run: { settingsJson: string }): string | null {
  return settingsOf(run).ref?.name ?? null;
}

/** Refuses to start on another commit than the one that the approver was shown. */
export function checkShownCommit({ ref }: RunSettings, shown: string | undefined): void {
  if (!ref || shown === undefined || ref.commit === shown) return;
  throw new MusterError(
    "conflict",
    `The ${describeRef(ref)} has moved to ${ref.commit.slice(0, 10)} since the plan was shown. Read the plan again.`,
  );
}

/** Other code, or the person's own files in place of a worktree, would be the approver's wish alone. */
export function checkApprovedPlace(project: Project, proposed: RunSettings, chosen: RunSettings): void {
  if (!project.settings.requireSecondApprover) return;
  const isOtherCode = proposed.ref?.commit !== chosen.ref?.commit;
  const leavesWorktree = proposed.inWorktree && !chosen.inWorktree && !chosen.ref;
  if (!isOtherCode && !leavesWorktree) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs two people to choose ${isOtherCode ? "the commit that a run works on" : "that a run works in the project's folder"}. Approve it as it was proposed, or have it proposed again.`,
  );
}
