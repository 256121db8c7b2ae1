import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useTRPC } from "@/app/_client/trpc";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { Conditions } from "./run-filters";

const REFRESH_MS = 2000;

interface MeasurementRows {
  /** Undefined until they have loaded. */
  data: MeasurementSummary[] | undefined;
  error: unknown;
  /** How many have arrived since the list was loaded. */
  newCount: number;
  hasNextPage: boolean;
  fetchNextPage: () => unknown;
  refetch: () => unknown;
}

/** The measurements among the runs. Like those, they change in place, and new ones wait for `refetch`. */
export function useMeasurementRows(conditions: Conditions): MeasurementRows {
  const { amongRuns } = useTRPC().overview;
  const list = useInfiniteQuery(
    amongRuns.infiniteQueryOptions(conditions, {
      getNextPageParam: (page) => page.nextCursor,
      placeholderData: keepPreviousData,
      refetchOnWindowFocus: false,
    }),
  );
  const { data: latest } = useQuery(
    amongRuns.queryOptions(conditions, {
      enabled: list.isSuccess && !list.isPlaceholderData,
      refetchInterval: REFRESH_MS,
      gcTime: 0,
    }),
  );
  const listed = list.data?.pages.flatMap((page) => page.measurements);
  const fresh = latest?.measurements ?? [];
  return {
    data: listed?.map(
      (row) => fresh.find(({ id, revision }) => id === row.id && revision > row.revision) ?? row,
    ),
    error: list.error,
    newCount: fresh.filter(({ createdAt }) => createdAt > (listed?.[0]?.createdAt ?? "")).length,
    hasNextPage: list.hasNextPage,
    fetchNextPage: list.fetchNextPage,
    refetch: list.refetch,
  };
}
