import { describeMerge, describeOutcomes, leftOut, OUTCOME_WORDS } from "@/server/core/merges/merge-text";
import type { MergeView } from "@/server/core/merges/merge-view";
import { describeStatus } from "@/server/core/runs/run-status";
import { markAsData, oneLine } from "@/server/runs/run-report";

const LISTED_CHANGES = 20;

/** Markdown for a chat or a tool's answer. Its size is bounded, and what a script or a command wrote is fenced. */
export function mergeReport(view: MergeView): string {
  const { id, workflow, status, reason, branch, isGitUrl } = view;
  const missing = leftOut(view);
  const lines = missing
    .slice(0, LISTED_CHANGES)
    .map(({ label, outcome, note }) =>
      oneLine(`${outcome ? OUTCOME_WORDS[outcome] : ""}: ${label}. ${note ?? ""}`),
    );
  if (missing.length > lines.length) lines.push(`… and ${missing.length - lines.length} more, on its page`);
  const outcomes = view.changes.flatMap(({ outcome }) => outcome ?? []);
  const tally = outcomes.length === view.changes.length ? describeOutcomes(outcomes) : describeMerge(view);
  const next = isGitUrl ? "push it or download its patch" : `adopt it, also with "muster adopt ${id}"`;
  return [
    `The merge of ${JSON.stringify(oneLine(workflow))}: ${describeStatus(status)}.\n${tally}`,
    reason && reason !== tally && markAsData("Reason", oneLine(reason, 1000)),
    lines.length > 0 && markAsData("Left out", lines.join("\n")),
    view.baseOutput && markAsData("What the check printed on the base", view.baseOutput),
    branch &&
      `The result is on the branch ${branch}. No working file has changed. On its page a person can ${next}.`,
    `${id}: ${view.url}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
