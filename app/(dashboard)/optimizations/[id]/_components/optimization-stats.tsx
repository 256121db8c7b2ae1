import type { ReactNode } from "react";
import { Meter } from "@/app/_ui/meter";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatUsd } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import { formatKnownCost } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";

/** The target, and how much of each budget is used. */
export function OptimizationStats({ optimization }: { optimization: OptimizationDetail }): ReactNode {
  const { options, rounds, trials, mostTrials, caps, outcome, search } = optimization;
  const reached =
    outcome === "target-confirmed" ? "Confirmed" : outcome === "target-observed" ? "Observed only" : null;
  return (
    <Stats>
      <Stat label="Target" value={formatRate(options.targetRate)} unit="pass">
        {reached ?? (outcome === null ? "Not confirmed yet" : "Not confirmed")}
      </Stat>
      {search ? (
        <Stat
          label="Combinations"
          value={search.points.filter(({ phaseModels }) => phaseModels).length}
          unit={`of ${search.combinations}`}
        >
          tried
        </Stat>
      ) : (
        <Stat
          label="Rounds"
          value={rounds.length}
          unit={`of ${options.baselineOnly ? 0 : options.maxIterations}`}
        >
          {rounds.filter(({ kept }) => kept).length} kept
        </Stat>
      )}
      <Stat label="Trials" value={trials} unit={`of ${mostTrials}`}>
        <Used label="Trials used" amount={trials} total={mostTrials} />
      </Stat>
      <Stat
        label="Cost"
        value={formatKnownCost(optimization)}
        unit={caps.maxCostUsd !== null && `cap ${formatUsd(caps.maxCostUsd)}`}
      >
        {caps.maxCostUsd === null ? (
          "No cap"
        ) : (
          <Used label="Cap used" amount={caps.spentUsd} total={caps.maxCostUsd} />
        )}
      </Stat>
    </Stats>
  );
}

function Used({ label, amount, total }: { label: string; amount: number; total: number }): ReactNode {
  return <Meter label={label} total={total} parts={[{ amount, className: "bg-accent" }]} />;
}
