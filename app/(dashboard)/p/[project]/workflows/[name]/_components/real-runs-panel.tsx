import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { REAL_RUNS_POLLED } from "@/app/(dashboard)/p/[project]/workflows/_components/real-runs";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { ColumnChart } from "@/app/_ui/amount-chart";
import { Card } from "@/app/_ui/card";
import { ChartCard } from "@/app/_ui/chart-parts";
import { dayBars } from "@/app/_ui/day-bars";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { Select } from "@/app/_ui/select";
import { Stat, Stats } from "@/app/_ui/stat";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import {
  describeCause,
  describeCompleted,
  describeOtherEndings,
  REAL_RUNS_RULE,
  type RealRuns,
} from "@/server/core/runs/real-runs";
import { formatDuration, formatUsd } from "@/server/core/text/format";

const PERIODS = ["7", "30", "90", "365"] as const;

const TRENDS = [
  { figure: "avgCostUsd", title: "Cost", format: formatUsd },
  { figure: "avgDurationMs", title: "Duration", format: formatDuration },
] as const;

export function RealRunsPanel({ workflow }: { workflow: string }): ReactNode {
  const [days, setDays] = useQueryState("days", parseAsStringLiteral(PERIODS).withDefault("30"));
  const input = { projectId: useProject().id, workflow, days: Number(days) };
  const query = useQuery(
    useTRPC().usage.realRuns.queryOptions(input, { ...REAL_RUNS_POLLED, placeholderData: keepPreviousData }),
  );
  const period = (
    <Select
      aria-label="Period of real runs"
      className="w-36"
      value={days}
      options={PERIODS.map((value) => ({ value, label: `Last ${value} days` }))}
      onValueChange={(value) => void setDays(value)}
    />
  );
  return (
    <Section title="Real runs" description={REAL_RUNS_RULE} actions={period}>
      <QueryState query={query}>
        {([entry]) =>
          entry ? (
            <>
              <Figures entry={entry} />
              <Trends entry={entry} />
              {entry.causes.length > 0 && <Causes causes={entry.causes} />}
            </>
          ) : (
            <Card>
              <EmptyState icon={Play} title="No real run ended in this period" className="py-8" />
            </Card>
          )
        }
      </QueryState>
    </Section>
  );
}

function Figures({ entry }: { entry: RealRuns }): ReactNode {
  const { completionRate, completed, runs, interval, resumed } = entry;
  return (
    <Stats>
      <Stat label="Completed" value={formatRate(completionRate)} unit={`${completed} of ${runs}`}>
        {completionRate !== null && `95% interval ${formatInterval(interval)}`}
      </Stat>
      <Stat label="Partial or failed" value={runs - completed}>
        {describeOtherEndings(entry)}
      </Stat>
      <Stat label="Mean cost" value={formatUsd(entry.avgCostUsd)}>
        Of a completed run
      </Stat>
      <Stat label="Mean duration" value={formatDuration(entry.avgDurationMs)}>
        {resumed > 0 ? `Without the ${resumed} resumed` : "Of a completed run"}
      </Stat>
    </Stats>
  );
}

function Trends({ entry: { trend } }: { entry: RealRuns }): ReactNode {
  const [since, until] = [trend[0]?.day ?? "", trend.at(-1)?.day ?? ""];
  const charts = TRENDS.flatMap(({ figure, title, format }) => {
    const known = trend.flatMap((day) => {
      const amount = day[figure];
      return amount === null
        ? []
        : [[day.day, { amount, note: `${format(amount)}; ${describeCompleted(day)}` }] as const];
    });
    return known.length === 0 ? (
      []
    ) : (
      <ChartCard
        key={figure}
        title={`${title} of real runs`}
        description="The mean of each day's completed runs (UTC)."
      >
        <ColumnChart
          label={`${title} by day`}
          className="h-44"
          format={format}
          bars={dayBars(since, until, new Map(known))}
        />
      </ChartCard>
    );
  });
  return charts.length > 0 && <div className="grid gap-3 lg:auto-cols-fr lg:grid-flow-col">{charts}</div>;
}

function Causes({ causes }: Pick<RealRuns, "causes">): ReactNode {
  const head = (
    <>
      <Th>Why agents failed</Th>
      <Th numeric>Agents</Th>
      <Th numeric>In runs</Th>
    </>
  );
  return (
    <Card>
      <Table label="Why agents failed" head={head}>
        {causes.map(({ cause, agents, runs }) => (
          <Tr key={cause}>
            <Td>{describeCause(cause)}</Td>
            <Td numeric>{agents.toLocaleString("en-US")}</Td>
            <Td numeric>{runs.toLocaleString("en-US")}</Td>
          </Tr>
        ))}
      </Table>
    </Card>
  );
}
