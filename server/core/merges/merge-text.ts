import { count } from "@/server/core/text/text";
import type { ChangeOutcome, MergedChange, MergeView } from "./merge-view";

export const OUTCOME_WORDS: Record<ChangeOutcome, string> = {
  merged: "Merged",
  conflict: "Conflict",
  rejected: "Rejected",
  unavailable: "Unavailable",
  excluded: "Excluded",
};

export function leftOut({ changes }: Pick<MergeView, "changes">): MergedChange[] {
  return changes.filter(({ outcome }) => outcome !== null && outcome !== "merged");
}

/** What it will do, in a sentence. */
export function describeMerge({ changes, into, isGitUrl }: MergeView): string {
  const chosen = changes.filter(({ outcome }) => outcome !== "excluded" && outcome !== "unavailable");
  const target = into === null ? "a new branch" : `the branch ${into}`;
  return `Merges ${count(chosen.length, "change")} into ${target}${isGitUrl ? " at the origin" : ""}.`;
}

export function describeOutcomes(outcomes: ChangeOutcome[]): string {
  const amountOf = (wanted: ChangeOutcome): number => outcomes.filter((outcome) => outcome === wanted).length;
  const others = [
    [amountOf("conflict"), "in conflict"],
    [amountOf("rejected"), "rejected by the check"],
    [amountOf("unavailable"), "unavailable"],
    [amountOf("excluded"), "excluded"],
  ] as const;
  const parts = others.flatMap(([amount, words]) => (amount > 0 ? `${amount} ${words}` : []));
  return `${[`${amountOf("merged")} of ${count(outcomes.length, "change")} merged`, ...parts].join(", ")}.`;
}

/** Names the first few of a long list. */
export function nameSome(names: string[], most = 5): string {
  const more = names.length - most;
  return more > 0 ? `${names.slice(0, most).join(", ")} and ${more} more` : names.join(", ");
}
