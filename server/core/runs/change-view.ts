import { z } from "zod";

/** A binary file has no line counts. */
export interface ChangedFile {
  path: string;
  added: number | null;
  removed: number | null;
}

/** One of a run's branches, which is merged or left out as a whole. */
export interface ChangeView {
  label: string;
  branch: string;
  /** Those that worked on it. One that shared its worktree has a diff of its own. */
  agents: { id: string; label: string; hasOwnDiff: boolean }[];
  files: ChangedFile[];
  /** Its last agent gave no answer, so it is left out unless someone names it. */
  isUnfinished: boolean;
  /** The branch was deleted. Its diff can still be read. */
  isGone: boolean;
}

export interface ChangeList {
  changes: ChangeView[];
  isGitUrl: boolean;
  /** Why nothing can be merged from here, such as a folder that is on another machine. */
  obstacle: string | null;
}

const names = z.array(z.string().min(1).max(1000)).max(10_000).optional();

/** Each name is a change's label or branch, or the id of one of its agents. */
export const changeChoiceSchema = z.object({ only: names, except: names });
export type ChangeChoice = z.infer<typeof changeChoiceSchema>;

export interface Adoption {
  changedFiles: string[];
  /** Labels, as for a merge. */
  merged: string[];
  conflicts: string[];
  unavailable: string[];
}

export interface Cleaning {
  /** `git branch <branch> <commit>` brings one back, until git prunes the commit. */
  branches: { branch: string; commit: string }[];
  kept: { branch: string; reason: string }[];
}
