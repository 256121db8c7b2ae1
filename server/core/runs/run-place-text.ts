import type { Access } from "@/server/core/agents/access";
import type { WorktreeSetup } from "@/server/core/project-settings";
import type { PinnedRef } from "./pinned-ref";

export const IN_WORKTREE =
  "Agents work in a worktree, and their edits become a branch. Your files stay as they are.";
export const FROM_OWN_CHECKOUT =
  "Agents work in a checkout of their own. The script, profiles, instructions and MCP servers come from the project's checkout, never from this commit.";

export const NO_SETUP: WorktreeSetup = { command: "", copy: [] };

interface Place {
  access: Access;
  ref?: PinnedRef;
  worktree: WorktreeSetup;
}

/** A set-up command would run a ref's code, which read access promises not to do. */
export function setupOf({ access, ref, worktree }: Place): WorktreeSetup {
  return ref && access === "read" ? NO_SETUP : worktree;
}

/** Null when a worktree gets nothing but the commit's files. */
export function describeSetup({ command, copy }: WorktreeSetup): string | null {
  const steps = [copy.length > 0 && `copies ${copy.join(", ")}`, command !== "" && `runs ${command}`];
  return steps.filter(Boolean).join(", then ") || null;
}
