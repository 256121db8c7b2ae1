import { Coins } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { totalTokens } from "@/app/_runs/run-figures";
import { ColumnChart } from "@/app/_ui/amount-chart";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { ChartCard } from "@/app/_ui/chart-parts";
import { dayBars } from "@/app/_ui/day-bars";
import { EmptyState } from "@/app/_ui/empty-state";
import { Stat, Stats } from "@/app/_ui/stat";
import { describeCachedShare } from "@/server/core/agents/usage";
import { formatTokens, formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { describeUnpriced, describeUsageCost } from "@/server/core/usage/usage-text";
import type { UsageReport, UsageRow } from "@/server/core/usage/usage-view";

export function UsageSummary({
  report,
  since,
  until,
}: {
  report: UsageReport;
  since: string;
  until: string;
}): ReactNode {
  const isAdmin = useHasRole("admin");
  const { total, days } = report;
  if (days.length === 0) {
    return (
      <Card>
        <EmptyState icon={Coins} title="Nothing was used in this period">
          Each model call of a run, a trial or a chat is counted here.
        </EmptyState>
      </Card>
    );
  }
  const unpriced = describeUnpriced(report);
  const hasCost = total.pricedCostUsd !== 0;
  const bars = (
    amountOf: (day: UsageRow) => number,
    noteOf: (day: UsageRow) => string,
  ): ReturnType<typeof dayBars> =>
    dayBars(
      since,
      until,
      new Map(days.map((day) => [day.day ?? "", { amount: amountOf(day), note: noteOf(day) }])),
    );
  const setPrices = isAdmin && (
    <ButtonLink size="sm" href="/settings/models">
      Set prices
    </ButtonLink>
  );
  return (
    <>
      <Stats>
        <Stat
          label="Spend"
          value={formatUsd(hasCost ? total.pricedCostUsd : total.costUsd)}
          unit={hasCost && total.costUsd === null && "+ unknown"}
        >
          {count(total.calls, "call")}
        </Stat>
        <Stat label="Tokens" value={formatTokens(totalTokens(total))}>
          {formatTokens(total.outputTokens)} of output
        </Stat>
        <Stat label="Saved by reuse" value={formatUsd(total.reuseSavedUsd)}>
          {count(total.reusedAnswers, "answer")} reused
        </Stat>
        <Stat label="Saved by caching" value={formatUsd(total.cacheSavedUsd)}>
          {describeCachedShare([total]) ?? "0%"} of input from a cache
        </Stat>
      </Stats>
      {unpriced && (
        <Callout tone="neutral" action={setPrices}>
          {unpriced}
        </Callout>
      )}
      <div className="grid gap-5 lg:auto-cols-fr lg:grid-flow-col">
        {hasCost && (
          <ChartCard title="Spend" description="By day, of what has a price.">
            <ColumnChart
              label="Spend by day"
              format={formatUsd}
              bars={bars((day) => day.pricedCostUsd, describeUsageCost)}
            />
          </ChartCard>
        )}
        <ChartCard title="Tokens" description="By day, with or without a price.">
          <ColumnChart
            label="Tokens by day"
            format={formatTokens}
            bars={bars(totalTokens, (day) => count(totalTokens(day), "token"))}
          />
        </ChartCard>
      </div>
    </>
  );
}
