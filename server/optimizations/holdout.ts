/** The cases that prove a fix, and that its fixer never sees. */
import { MusterError } from "@/server/core/errors";
import { contentHash } from "@/server/core/runs/replay-key";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";

const MOST_STUDIED_CASES = 20;

/**
 * Goes by a hash of each case's ID, so that a workflow's next optimization holds out the same cases and no earlier
 * fix has seen them. Cases with the same input stay on one side, since an answer to one is an answer to all.
 */
export function chooseHeldOut(markdown: MarkdownWorkflow | null, share: number): string[] {
  const fixtures = markdown?.fixtures ?? [];
  const byInput = new Map<string, string[]>();
  for (const { id, values, files, atCommit } of fixtures) {
    const input = Object.keys(values).length > 0 ? JSON.stringify([values, files, atCommit]) : id;
    byInput.set(input, [...(byInput.get(input) ?? []), id]);
  }
  if (byInput.size < 2) {
    throw new MusterError(
      "invalid-input",
      "A holdout needs at least two cases with different inputs: some for the fixer, and some for the proof. Add cases, or do without the holdout.",
    );
  }
  const amount = Math.min(Math.max(Math.round(share * byInput.size), 1), byInput.size - 1);
  const chosen = [...byInput.values()]
    .map((ids) => ({ ids, rank: contentHash(ids[0]) }))
    .sort((first, second) => (first.rank < second.rank ? -1 : 1))
    .slice(0, amount)
    .flatMap(({ ids }) => ids);
  return fixtures.map(({ id }) => id).filter((id) => chosen.includes(id));
}

export function shownCases(markdown: MarkdownWorkflow | null, heldOut: readonly string[]): string[] {
  return (markdown?.fixtures ?? []).map(({ id }) => id).filter((id) => !heldOut.includes(id));
}

/** How many trials of the shown cases a fixer gets to go by. */
export function studyRunsOf(shown: string[], runs: number): number {
  return Math.max(runs, Math.min(shown.length, MOST_STUDIED_CASES));
}
