import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { RunTable, type RunTableRow } from "@/app/_runs/run-table";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import type { Conditions } from "./run-filters";
import { useMeasurementRows } from "./use-measurement-rows";

const REFRESH_MS = 2000;
const REFRESHED_ROWS = 100;

/** Rows change in place, and new ones wait behind a button, so that nothing moves under the pointer. */
export function RunList({ conditions, empty }: { conditions: Conditions; empty: ReactNode }): ReactNode {
  const trpc = useTRPC();
  const list = useInfiniteQuery(
    trpc.runs.list.infiniteQueryOptions(conditions, {
      getNextPageParam: (page) => page.nextCursor,
      placeholderData: keepPreviousData,
      refetchOnWindowFocus: false,
    }),
  );
  const listed = list.data?.pages.flatMap((page) => page.runs) ?? [];
  const { data: fresh } = useQuery(
    trpc.runs.refresh.queryOptions(
      { ...conditions, ids: idsToRefresh(listed), newestAt: listed[0]?.createdAt },
      { enabled: list.isSuccess && !list.isPlaceholderData, refetchInterval: REFRESH_MS, gcTime: 0 },
    ),
  );
  const measurements = useMeasurementRows(conditions);
  const newRuns = (fresh?.newRuns ?? 0) + measurements.newCount;
  const refetch = (): unknown => [list.refetch(), measurements.refetch()];
  const isFirstArrival = listed.length === 0 && measurements.data?.length === 0 && newRuns > 0;
  const showFirst = useEffectEvent(refetch);
  useEffect(() => {
    if (isFirstArrival) showFirst();
  }, [isFirstArrival]);

  const runs = listed.map(
    (run) => fresh?.runs.find(({ id, revision }) => id === run.id && revision > run.revision) ?? run,
  );
  const lists = [
    { rows: runs, hasNextPage: list.hasNextPage, fetchNextPage: (): unknown => list.fetchNextPage() },
    { ...measurements, rows: measurements.data ?? [] },
  ];
  const unfinished = lists.filter(({ hasNextPage }) => hasNextPage);
  const both = {
    data: list.data && measurements.data && interleave(lists),
    error: list.error ?? measurements.error,
    refetch,
  };
  return (
    <Card className="relative">
      {newRuns > 0 && !isFirstArrival && (
        <Button
          variant="primary"
          size="sm"
          icon={ArrowUp}
          className="absolute -top-3 left-1/2 z-1 -translate-x-1/2 rounded-full px-3"
          pending={list.isRefetching}
          onClick={refetch}
        >
          {count(newRuns, "new run")}
        </Button>
      )}
      <QueryState query={both}>
        {(rows) => (rows.length === 0 ? empty : <RunTable label="Runs" runs={rows} />)}
      </QueryState>
      {unfinished.length > 0 && (
        <CardFooter className="justify-center">
          <Button
            pending={list.isFetchingNextPage}
            onClick={() => unfinished.map((one) => one.fetchNextPage())}
          >
            Show older runs
          </Button>
        </CardFooter>
      )}
    </Card>
  );
}

/** Newest first, and only as far back as every list has loaded, so that older pages only ever add rows below. */
function interleave(lists: { rows: RunTableRow[]; hasNextPage: boolean }[]): RunTableRow[] {
  const ends = lists.map(({ rows, hasNextPage }) => (hasNextPage ? (rows.at(-1)?.createdAt ?? "") : ""));
  return lists
    .flatMap(({ rows }) => rows)
    .filter(({ createdAt }) => ends.every((end) => createdAt >= end))
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

/** Those that had not ended come first. An ended run changes only when someone resumes it. */
function idsToRefresh(runs: RunSummary[]): string[] {
  const open = runs.filter(({ status }) => !hasEnded(status));
  return [...new Set([...open, ...runs])].slice(0, REFRESHED_ROWS).map(({ id }) => id);
}
