import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { findOptimization } from "@/server/optimizations/find-optimization";
import { optimizationReport } from "@/server/optimizations/optimization-report";
import { optimizationWork } from "@/server/optimizations/optimization-work";
import { readOptimization } from "@/server/optimizations/read-optimization";
import { stopWork } from "@/server/work/stop";
import type { ToolScope } from "./define-tool";
import { followingStep } from "./run-work";
import type { WorkKind } from "./work-kind";

export const optimizationTools: WorkKind = {
  async look({ db }, id) {
    const { projectId, status } = await findOptimization(db, id);
    return { projectId, isPending: status === "awaiting-approval" || isLive(status) };
  },

  async describe(ctx, scope, id) {
    const view = await readOptimization(ctx, { id });
    const next = nextStep(view, scope);
    return {
      text: [optimizationReport(view), view.missingWorker, next].filter(Boolean).join("\n\n"),
      data: { ...withoutFigures(view), next },
    };
  },

  stop: (ctx, input) => stopWork(ctx, optimizationWork, input),
};

/** Each measurement as its counts alone, so that fifty rounds still fit a model's context. */
export function withoutFigures({ baseline, latest, rounds, ...rest }: OptimizationDetail): object {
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
  return view.branch !== null && view.adoptedAt === null
    ? `${claim} Only a person adopts the kept fixes.`
    : claim;
}
