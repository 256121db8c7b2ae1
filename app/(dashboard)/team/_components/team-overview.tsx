import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { CategoryChart } from "@/app/_measurements/category-chart";
import { Rate } from "@/app/_measurements/rate";
import { describeWaiting, type WaitingItem, WaitingList } from "@/app/_measurements/waiting-list";
import { ColumnChart } from "@/app/_ui/amount-chart";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { ChartCard } from "@/app/_ui/chart-parts";
import { dayName } from "@/app/_ui/day-bars";
import { Section } from "@/app/_ui/page-frame";
import { RateChart } from "@/app/_ui/rate-chart";
import { Stat, Stats } from "@/app/_ui/stat";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatUsd } from "@/server/core/text/format";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import { count } from "@/server/core/text/text";
import type { WorkKind } from "@/server/core/work/work-kind";

type Overview = ApiOutputs["overview"]["team"];

export function TeamOverview({ overview }: { overview: Overview }): ReactNode {
  const { total, projects } = overview;
  const days = overview.days.map((day) => ({ ...day, label: dayName.format(new Date(day.day)) }));
  const nothing = (text: string): ReactNode => <p className="py-6 text-center text-fg-muted">{text}</p>;
  const noted = (label: string, content: ReactNode): ReactNode => (
    <>
      <p className="text-xs text-fg-subtle">{label}</p>
      {content}
    </>
  );
  return (
    <>
      <Headline overview={overview} />
      <Approvals overview={overview} />
      <div className="grid gap-5 lg:grid-cols-2">
        <ChartCard
          title="Reliability"
          description="All measured trials of each day (UTC), with the 95% interval."
        >
          {total.successRate === null ? (
            nothing("Nothing was measured in this period.")
          ) : (
            <RateChart
              label="Success rate by day"
              points={days.map((day) => ({
                ...day,
                rate: day.successRate,
                note: noted(day.label, <Rate figures={day} />),
              }))}
            />
          )}
        </ChartCard>
        <ChartCard title="Spend" description="By day (UTC). Models without a price are not counted.">
          {total.spentUsd === 0 ? (
            nothing("No spend was recorded in this period.")
          ) : (
            <ColumnChart
              label="Spend by day"
              format={formatUsd}
              bars={days.map(({ label, spentUsd }) => ({
                label,
                amount: spentUsd,
                note: noted(label, formatUsd(spentUsd)),
              }))}
            />
          )}
        </ChartCard>
        <ChartCard title="Top failures" description="Failed trials, by category.">
          <CategoryChart categories={total.categories} />
        </ChartCard>
        {projects.length > 0 && <ProjectTotals projects={projects} />}
      </div>
    </>
  );
}

function Headline({ overview: { total, days } }: { overview: Overview }): ReactNode {
  const { passed, failed, unverified, successRate } = total;
  const { projects } = useWorkspace();
  const waiting = projects.reduce((sum, project) => sum + project.waitingApprovals, 0);
  const live = projects.reduce((sum, project) => sum + project.liveRuns, 0);
  return (
    <Stats>
      <Stat label="Success rate" value={formatRate(successRate)} unit={`${passed} of ${passed + failed}`}>
        {successRate !== null && `95% interval ${formatInterval(total.interval)}`}
      </Stat>
      <Stat label="Measurements" value={total.measurements.toLocaleString("en-US")}>
        {count(passed + failed + unverified, "trial")}
        {unverified > 0 && `, ${unverified} unverified`}
      </Stat>
      <Stat label="Spend" value={formatUsd(total.spentUsd)}>
        {formatUsd(days.at(-1)?.spentUsd ?? 0)} today
      </Stat>
      <Stat label="Awaiting approval" value={waiting}>
        {live} running now
      </Stat>
    </Stats>
  );
}

function Approvals({ overview: { waiting, projects } }: { overview: Overview }): ReactNode {
  const badge = (projectId: string): ReactNode => (
    <Badge>{projects.find(({ id }) => id === projectId)?.name}</Badge>
  );
  const byKind: Record<WorkKind, WaitingItem[]> = {
    run: waiting.runs.map((run) => ({
      href: `/runs/${run.id}`,
      title: run.workflow,
      badge: badge(run.projectId),
      note: `Proposed by ${run.proposedBy}`,
      since: run.createdAt,
    })),
    measurement: waiting.measurements.map((measurement) => ({
      ...describeWaiting(measurement),
      badge: badge(measurement.projectId),
    })),
    optimization: waiting.optimizations.map(({ id, workflow, projectId, proposedBy, createdAt }) => ({
      href: `/optimizations/${id}`,
      title: `Optimize ${workflow}`,
      badge: badge(projectId),
      note: `Proposed by ${proposedBy}`,
      since: createdAt,
    })),
    merge: waiting.merges.map(({ id, workflow, projectId, proposedBy, createdAt }) => ({
      href: `/merges/${id}`,
      title: `Merge ${workflow}`,
      badge: badge(projectId),
      note: `Proposed by ${proposedBy}`,
      since: createdAt,
    })),
  };
  const items = Object.values(byKind).flat();
  if (items.length === 0) return null;
  return (
    <Section title="Awaiting approval">
      <Card>
        <WaitingList items={items} action="Review plan" />
      </Card>
    </Section>
  );
}

function ProjectTotals({ projects }: Pick<Overview, "projects">): ReactNode {
  const head = (
    <>
      <Th>Project</Th>
      <Th>Success rate</Th>
      <Th numeric>Spend</Th>
    </>
  );
  return (
    <Card>
      <Table label="Projects" head={head}>
        {projects.map((project) => (
          <Tr key={project.id}>
            <Td className="wrap-anywhere">
              <RowLink href={`/p/${project.slug}/workflows`}>{project.name}</RowLink>
            </Td>
            <Td className="text-fg-subtle">
              {project.measurements > 0 ? <Rate figures={project} /> : "Not measured"}
            </Td>
            <Td numeric>{formatUsd(project.spentUsd)}</Td>
          </Tr>
        ))}
      </Table>
    </Card>
  );
}
