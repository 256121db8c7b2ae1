import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { SpendBar } from "@/app/_runs/run-figures";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatUsd } from "@/server/core/text/format";

export function InboxFigures({ inbox }: { inbox: ApiOutputs["runs"]["inbox"] }): ReactNode {
  const { paused, spentTodayUsd, dailyCostUsd } = inbox;
  // The sidebar's counts, which span runs, measurements and optimizations.
  const { waitingApprovals, liveRuns } = useProject();
  return (
    <Stats>
      <Stat label="Plans to decide" value={waitingApprovals}>
        Nothing runs until approved
      </Stat>
      <Stat label="Paused runs" value={paused.length}>
        Their answers are kept
      </Stat>
      <Stat label="Live runs" value={liveRuns}>
        They go on without this page
      </Stat>
      <Stat
        label="Spent today (UTC)"
        value={formatUsd(spentTodayUsd)}
        unit={dailyCostUsd !== null && `of ${formatUsd(dailyCostUsd)}`}
      >
        {dailyCostUsd === null ? (
          "On priced models; no daily cap"
        ) : (
          <SpendBar spentUsd={spentTodayUsd} capUsd={dailyCostUsd} />
        )}
      </Stat>
    </Stats>
  );
}
