"use client";

import type { ReactNode } from "react";
import { SearchFindings } from "@/app/_tuning/search-findings";
import { WorkCard, WorkHeading } from "@/app/_work/work-card";
import { describeAim, roundTitle } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { count } from "@/server/core/text/text";
import { BeforeAfter } from "./before-after";
import { OptimizationControls } from "./optimization-controls";
import { OptimizationPlanCard } from "./optimization-plan";
import { OptimizationBadges, OptimizationNotice, RoundBadge } from "./optimization-status";
import { useLiveOptimization } from "./use-live-optimization";

export function OptimizationCard({ id }: { id: string }): ReactNode {
  const query = useLiveOptimization(id);
  return (
    <WorkCard
      kind="optimization"
      id={id}
      live={query}
      plan={(optimization) => <OptimizationPlanCard optimization={optimization} />}
      controls={(optimization) => <OptimizationControls optimization={optimization} size="sm" />}
    >
      {(optimization) => <Progress optimization={optimization} isStale={query.isStale} />}
    </WorkCard>
  );
}

function Progress({
  optimization,
  isStale,
}: {
  optimization: OptimizationDetail;
  isStale: boolean;
}): ReactNode {
  const { options, baseline, latest, rounds } = optimization;
  return (
    <>
      <header>
        <WorkHeading title={`Optimization of ${optimization.workflow}`}>
          <OptimizationBadges optimization={optimization} />
        </WorkHeading>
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
      <SearchFindings optimization={optimization} />
      {rounds.length > 0 && (
        <ol className="divide-y rounded-md border">
          {rounds.map((round) => (
            <li key={round.number} className="flex items-center gap-3 px-3 py-1.5">
              <span className="font-medium whitespace-nowrap">{roundTitle(round)}</span>
              <span className="flex-1 one-line text-fg-muted">{round.rejection ?? round.fix}</span>
              <RoundBadge round={round} />
            </li>
          ))}
        </ol>
      )}
      <OptimizationNotice optimization={optimization} isStale={isStale} />
    </>
  );
}
