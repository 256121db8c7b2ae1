import { MusterError } from "@/server/core/errors";
import { describeRef, type PinnedRef } from "@/server/core/runs/pinned-ref";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { RunSummary } from "@/server/core/runs/run-view";
import { fromStored } from "@/server/core/stored";
import { type Checkout, describeCheckout } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { resolveRef } from "@/server/projects/refs";
import {
  type Choices,
  hasOwnCheckout,
  type RunSettings,
  runSettingsSchema,
  settingsOf,
  withOptions,
} from "./run-settings";

const placeSchema = runSettingsSchema.pick({ ref: true, checkout: true });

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

function atRef(ref: PinnedRef): Pick<RunSettings, "ref" | "checkout"> {
  return { ref, checkout: checkoutAt(ref) };
}

export function checkoutAt(ref: PinnedRef): Checkout {
  const branch = ref.kind === "branch" ? ref.name.replace(/^refs\/(heads|remotes)\//, "") : null;
  return { commit: ref.commit, branch, hasUncommittedChanges: false };
}

/** Reads less than `settingsOf`, since every view of a run asks. */
export function placeOf(run: { settingsJson: string }): Pick<RunSummary, "ref" | "commit"> {
  const { ref = null, checkout } = fromStored(placeSchema, run.settingsJson);
  return { ref, commit: checkout?.commit ?? null };
}

export function refNameOf(run: { settingsJson: string }): string | null {
  return placeOf(run).ref?.name ?? null;
}

/** Refuses to start on another commit than the one that the approver was shown. */
export function checkShownCommit({ ref }: RunSettings, shown: string | undefined): void {
  if (!ref || shown === undefined || ref.commit === shown) return;
  throw new MusterError(
    "conflict",
    `Since the plan was shown, ${describeRef(ref)} has moved to ${ref.commit.slice(0, 10)}. Read the plan again.`,
  );
}

/** Under the second-approver rule, some choices would be the approver's wish alone. Null for any other. */
export function placeRefusal(project: Project, proposed: RunSettings, chosen: RunSettings): string | null {
  const choice = project.settings.requireSecondApprover ? soleChoice(proposed, chosen) : null;
  return (
    choice &&
    `${project.name} needs two people to choose ${choice}. Approve it as it was proposed, or have it proposed again.`
  );
}

function soleChoice(proposed: RunSettings, chosen: RunSettings): string | null {
  if (proposed.ref?.commit !== chosen.ref?.commit) return "the commit that a run works on";
  if (hasOwnCheckout(proposed) === hasOwnCheckout(chosen)) return null;
  if (hasOwnCheckout(proposed)) return "that a run works in the project's folder";
  return chosen.worktree.command && chosen.access !== "read"
    ? "a worktree, which runs the setup command"
    : null;
}
