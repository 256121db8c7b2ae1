import type { ReactNode } from "react";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import {
  formatInterval,
  formatRate,
  formatTurns,
  hasOwnScore,
} from "@/server/core/measurements/measurement-text";
import type { Figures } from "@/server/core/measurements/measurement-view";

export function MeasurementStats({ figures }: { figures: Figures }): ReactNode {
  const { passed, failed, unverified, successRate, interval, efficiency, costPerSuccessUsd } = figures;
  return (
    <Stats>
      <Stat label="Success rate" value={formatRate(successRate)} unit={`${passed} of ${passed + failed}`}>
        {successRate !== null && <span>95% interval {formatInterval(interval)}</span>}
        {hasOwnScore(figures) && <span>Score {formatRate(figures.avgScore)} of criteria</span>}
        {unverified > 0 && <span className="text-warning">{unverified} unverified, left out</span>}
      </Stat>
      <Stat label="Median duration" value={formatDuration(figures.medianDurationMs)}>
        {figures.avgDurationMs !== null && `mean ${formatDuration(figures.avgDurationMs)}`}
      </Stat>
      <Stat label="Turns per trial" value={formatTurns(figures.avgTurns)}>
        {efficiency !== null && `${formatRate(efficiency)} efficient`}
      </Stat>
      <Stat label="Cost per trial" value={formatUsd(figures.avgCostUsd)}>
        {costPerSuccessUsd !== null && `${formatUsd(costPerSuccessUsd)} per success`}
      </Stat>
    </Stats>
  );
}

/** pass^k, for each k that there are enough trials for. */
export function Streaks({ passK }: Pick<Figures, "passK">): ReactNode {
  const streaks = passK.filter(({ k }) => k > 1);
  if (streaks.length === 0) return null;
  return (
    <p className="flex flex-wrap gap-x-4 text-fg-muted tabular-nums">
      <span>Chance that k runs in a row all pass:</span>
      {streaks.map(({ k, chance }) => (
        <span key={k}>
          pass^{k} <span className="font-medium text-fg">{formatRate(chance)}</span>
        </span>
      ))}
    </p>
  );
}
