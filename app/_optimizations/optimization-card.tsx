"use client";

import type { ReactNode } from "react";
import { WorkCardFooter } from "@/app/_runs/work-card-footer";
import { Card } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { describeAim, roundTitle } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { count } from "@/server/core/text/text";
import { BeforeAfter } from "./before-after";
import { OptimizationControls } from "./optimization-controls";
import { OptimizationPlanCard } from "./optimization-plan";
import { OptimizationBadges, OptimizationNotice, RoundBadge } from "./optimization-status";
import { useLiveOptimization } from "./use-live-optimization";

/** An optimization's whole life in one card: its plan, then its rounds, then its outcome. */
export function OptimizationCard({ id }: { id: string }): ReactNode {
  const query = useLiveOptimization(id);
  if (query.data?.status === "awaiting-approval") return <OptimizationPlanCard optimization={query.data} />;
  return (
    <Card role="group" aria-label="Optimization">
      <QueryState query={query}>
        {(view) => <Progress optimization={view} isStale={query.isStale} />}
      </QueryState>
    </Card>
  );
}

function Progress({
  optimization,
  isStale,
}: {
  optimization: OptimizationDetail;
  isStale: boolean;
}): ReactNode {
  const { id, options, baseline, latest, rounds } = optimization;
  return (
    <>
      <div className="space-y-3 p-4">
        <header>
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="mr-auto text-base font-semibold wrap-anywhere">
              Optimization of {optimization.workflow}
            </h2>
            <OptimizationBadges optimization={optimization} />
          </div>
          <p className="text-fg-muted tabular-nums">
            {describeAim(options)} · {count(optimization.trials, "trial")} run
          </p>
        </header>
        <BeforeAfter
          sides={[
            ["Baseline", baseline],
            ["Latest", latest],
          ]}
          options={options}
        />
        {rounds.length > 0 && (
          <ol className="divide-y rounded-md border">
            {rounds.map((round) => (
              <li key={round.number} className="flex items-center gap-3 px-3 py-1.5">
                <span className="font-medium whitespace-nowrap">{roundTitle(round)}</span>
                <span className="min-w-0 flex-1 truncate text-fg-muted">{round.rejection ?? round.fix}</span>
                <RoundBadge round={round} />
              </li>
            ))}
          </ol>
        )}
        <OptimizationNotice optimization={optimization} isStale={isStale} />
      </div>
      <WorkCardFooter href={`/optimizations/${id}`} label="Open optimization">
        <OptimizationControls optimization={optimization} size="sm" />
      </WorkCardFooter>
    </>
  );
}
