import type { MergeView } from "@/server/core/merges/merge-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { mergeReport } from "@/server/merges/merge-report";
import { readMerge } from "@/server/merges/read-merge";
import type { Context } from "@/server/platform/platform";
import type { ToolAnswer, ToolScope } from "./define-tool";
import { followingStep } from "./run-answer";

const LISTED_CHANGES = 20;

export async function answerForMerge(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer> {
  const view = await readMerge(ctx, { id });
  const next = nextStep(view, scope);
  // The labels are in the lists. Only a note says more.
  const changes = view.changes.filter(({ note }) => note !== null).slice(0, LISTED_CHANGES);
  return {
    text: [mergeReport(view), view.missingWorker, next].filter(Boolean).join("\n\n"),
    data: { ...view, changes, next },
  };
}

function nextStep(view: MergeView, scope: ToolScope): string {
  if (!hasEnded(view.status)) return followingStep(view, scope);
  if (view.branch === null)
    return "It made no branch. Tell the user why, and do not propose it again unless they ask.";
  return "Tell the user the branch, and name each change that was left out.";
}
