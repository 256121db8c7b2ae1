import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { RunTable } from "@/app/_runs/run-table";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { hasEnded } from "@/server/core/run-status";
import type { RunSummary } from "@/server/core/run-view";
import { count } from "@/server/core/text";
import type { Conditions } from "./run-filters";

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
  const newRuns = fresh?.newRuns ?? 0;
  const { refetch } = list;
  const isFirstArrival = listed.length === 0 && newRuns > 0;
  useEffect(() => {
    if (isFirstArrival) void refetch();
  }, [isFirstArrival, refetch]);

  const runs = listed.map(
    (run) => fresh?.runs.find(({ id, revision }) => id === run.id && revision > run.revision) ?? run,
  );
  return (
    <Card className="relative">
      {newRuns > 0 && !isFirstArrival && (
        <Button
          variant="primary"
          size="sm"
          icon={ArrowUp}
          className="absolute -top-3 left-1/2 z-1 -translate-x-1/2 rounded-full px-3"
          pending={list.isRefetching}
          onClick={() => void refetch()}
        >
          {count(newRuns, "new run")}
        </Button>
      )}
      <QueryState query={list}>
        {() => (runs.length === 0 ? empty : <RunTable label="Runs" runs={runs} />)}
      </QueryState>
      {list.hasNextPage && (
        <CardFooter className="justify-center">
          <Button pending={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
            Show older runs
          </Button>
        </CardFooter>
      )}
    </Card>
  );
}

/** Those that had not ended come first. An ended run changes only when someone resumes it. */
function idsToRefresh(runs: RunSummary[]): string[] {
  const open = runs.filter(({ status }) => !hasEnded(status));
  return [...new Set([...open, ...runs])].slice(0, REFRESHED_ROWS).map(({ id }) => id);
}
