import { awaitsAdoption } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { optimizationReport } from "@/server/optimizations/optimization-report";
import { readOptimization } from "@/server/optimizations/read-optimization";
import type { Context } from "@/server/platform/platform";
import type { ToolAnswer, ToolScope } from "./define-tool";
import { followingStep } from "./run-answer";
import { isNotable } from "@/server/core/tuning/search-view";

export async function answerForOptimization(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer> {
  const view = await readOptimization(ctx, { id });
  const next = nextStep(view, scope);
  return {
    text: [optimizationReport(view), view.missingWorker, next].filter(Boolean).join("\n\n"),
    data: { ...withoutFigures(view), next },
  };
}

/** Each measurement as its counts alone, so that fifty rounds still fit a model's context. */
export function withoutFigures({ baseline, latest, rounds, search, ...rest }: OptimizationDetail): object {
  const counts = (part: OptimizationDetail["latest"]): object | null =>
    part && {
      id: part.id,
      runs: part.runs,
      passed: part.passed,
      interval: part.interval,
      categories: part.categories,
    };
  return {
    ...{ ...rest, baseline: counts(baseline), latest: counts(latest) },
    search: search && { ...search, points: search.points.filter(isNotable) },
    rounds: rounds.map(({ before, after, ...round }) => ({
      ...round,
      before: counts(before),
      after: counts(after),
    })),
  };
}

/** What the agent should do about an optimization as it stands. */
export function nextStep(view: OptimizationDetail, scope: ToolScope): string {
  if (view.status === "awaiting-approval" || isLive(view.status)) return followingStep(view, scope);
  if (view.status === "declined") return "It will not run. Do not propose it again unless the user asks.";
  const claim = "Tell the user the outcome, and claim no more than it does.";
  return awaitsAdoption(view)
    ? `${claim} Only a person adopts the ${view.search ? "models" : "kept fixes"}.`
    : claim;
}
