import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Gauge, GitCompareArrows } from "lucide-react";
import type { ReactNode } from "react";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { CompareCommitsDialog } from "@/app/_measurements/compare-commits-dialog";
import { compareHref } from "@/app/_measurements/links";
import { MeasurementTable } from "@/app/_measurements/measurement-table";
import { Button, ButtonLink } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import type { LeaderboardEntry, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { Baselines } from "./baselines";
import { RealRunsPanel } from "./real-runs-panel";
import { Standing } from "./standing";

const PAGE_SIZE = 20;
const REFRESH_MS = 5000;

export function ReliabilityPanel({
  workflow,
  entries,
}: {
  workflow: Workflow;
  entries: LeaderboardEntry[];
}): ReactNode {
  const { measurements: api } = useTRPC();
  const key = { projectId: useProject().id, workflow: workflow.runName };
  const baselines = useQuery(api.baselines.queryOptions(key));
  const list = useInfiniteQuery(
    api.list.infiniteQueryOptions(
      { ...key, limit: PAGE_SIZE },
      { getNextPageParam: (page) => page.nextCursor, refetchInterval: REFRESH_MS },
    ),
  );
  const measurements = list.data?.pages.flatMap((page) => page.measurements) ?? [];
  const baselineId = baselines.data?.[0]?.id;

  /** With the baseline, or else with the one before it. */
  function compareLink(measurement: MeasurementSummary): ReactNode {
    const earlier = measurements.slice(measurements.indexOf(measurement) + 1).find(({ runs }) => runs > 0);
    const baseId = measurement.rivalId ?? baselineId ?? earlier?.id;
    if (baseId === undefined || baseId === measurement.id || measurement.runs === 0) return null;
    return (
      <ButtonLink
        size="sm"
        icon={GitCompareArrows}
        prefetch={false}
        href={compareHref(baseId, measurement.id)}
      >
        <span className="max-sm:sr-only">Compare</span>
      </ButtonLink>
    );
  }

  return (
    <div className="flex flex-col gap-6">
      <Standing entries={entries} measurements={measurements} baselineId={baselineId} />
      <Section title="Measurements" actions={<CompareCommitsDialog {...key} />}>
        <Card>
          <QueryState query={list}>
            {() =>
              measurements.length > 0 ? (
                <MeasurementTable
                  label="Measurements"
                  measurements={measurements}
                  baselineId={baselineId}
                  action={compareLink}
                />
              ) : (
                <EmptyState icon={Gauge} title="Not measured yet">
                  Measure runs it several times, and shows how often it works and why it fails.
                </EmptyState>
              )
            }
          </QueryState>
          {list.hasNextPage && (
            <CardFooter className="justify-center">
              <Button pending={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
                Show older measurements
              </Button>
            </CardFooter>
          )}
        </Card>
      </Section>
      {workflow.format === "script" && <RealRunsPanel workflow={workflow.runName} />}
      <Baselines workflowKey={key} query={baselines} />
    </div>
  );
}
