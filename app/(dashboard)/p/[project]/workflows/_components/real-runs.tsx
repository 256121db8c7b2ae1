import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { Sparkline } from "@/app/_ui/sparkline";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import {
  describeCause,
  describeOtherEndings,
  REAL_RUN_DAYS,
  REAL_RUNS_RULE,
  type RealRuns,
  trendShares,
} from "@/server/core/runs/real-runs";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { workflowHref } from "./workflow-href";

export const REAL_RUNS_POLLED = { refetchInterval: 30_000 };

export function RealRunsTable({ entries }: { entries: RealRuns[] }): ReactNode {
  const { slug } = useProject();
  if (entries.length === 0) return null;
  const head = (
    <>
      <Th>Workflow</Th>
      <Th>Completed</Th>
      <Th className="max-lg:hidden">Why agents fail most</Th>
      <Th numeric className="max-sm:hidden">
        Mean cost
      </Th>
      <Th numeric className="max-sm:hidden">
        Mean duration
      </Th>
    </>
  );
  return (
    <Section title={`Real runs, last ${REAL_RUN_DAYS.usual} days`} description={REAL_RUNS_RULE}>
      <Card>
        <Table label="Real runs" head={head}>
          {entries.map((entry) => (
            <Tr key={entry.workflow}>
              <Td className="wrap-anywhere">
                <RowLink href={workflowHref(slug, { name: entry.workflow }, { tab: "reliability" })}>
                  {entry.workflow}
                </RowLink>
                <p className="text-xs text-fg-subtle">{describeOtherEndings(entry)}</p>
              </Td>
              <Td className="whitespace-nowrap text-fg-muted tabular-nums">
                <Completion entry={entry} />
              </Td>
              <Td className="text-fg-muted max-lg:hidden">
                {entry.causes[0] ? describeCause(entry.causes[0].cause) : "–"}
              </Td>
              <TrendCell label="Cost by day" shares={trendShares(entry, "avgCostUsd")}>
                {formatUsd(entry.avgCostUsd)}
              </TrendCell>
              <TrendCell label="Duration by day" shares={trendShares(entry, "avgDurationMs")}>
                {formatDuration(entry.avgDurationMs)}
              </TrendCell>
            </Tr>
          ))}
        </Table>
      </Card>
    </Section>
  );
}

function Completion({
  entry: { completionRate, completed, runs, interval },
}: {
  entry: RealRuns;
}): ReactNode {
  if (completionRate === null) return "None ran to its end";
  return (
    <>
      <span className="font-semibold text-fg">{formatRate(completionRate)}</span> {completed} of {runs}
      <p title="95% interval" className="text-xs text-fg-subtle">
        {formatInterval(interval)}
      </p>
    </>
  );
}

function TrendCell({
  label,
  shares,
  children,
}: {
  label: string;
  shares: number[];
  children: ReactNode;
}): ReactNode {
  return (
    <Td numeric className="max-sm:hidden">
      <div className="flex items-center justify-end gap-2">
        {shares.length > 1 && <Sparkline label={label} shares={shares} />}
        {children}
      </div>
    </Td>
  );
}
