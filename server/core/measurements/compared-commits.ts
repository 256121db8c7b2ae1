import { describePinnedRef, type PinnedRef } from "@/server/core/runs/pinned-ref";

/** The two commits whose trials take turns. */
export interface ComparedCommits {
  base: PinnedRef;
  head: PinnedRef;
  /** From the base's workflow to the head's. Empty when they are the same. */
  diff: string;
}

export function describeCommits({ base, head, diff }: ComparedCommits): string {
  const texts =
    diff === ""
      ? "The workflow's text is the same in both."
      : "The workflow differs, and the rest of this plan shows the head's.";
  return `The base, ${describePinnedRef(base)}, with the head, ${describePinnedRef(head)}. Each side runs its own commit's workflow files, commands and instructions, so approve only commits that you trust. ${texts}`;
}
