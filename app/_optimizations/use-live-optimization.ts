import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useTRPCClient } from "@/app/_client/trpc";
import { useStream } from "@/app/_client/use-stream";
import type { OptimizationDetail } from "@/server/core/optimization-view";
import { hasEnded, isLive } from "@/server/core/run-status";

interface LiveQuery extends Pick<UseQueryResult<OptimizationDetail>, "data" | "error" | "refetch"> {
  /** The server has stopped answering, so `data` may be out of date. */
  isStale: boolean;
}

const QUIET_MS = 2500;
const ENDED_QUIET_MS = 30_000;

/** An optimization with its rounds, over SSE while it is live. */
export function useLiveOptimization(id: string): LiveQuery {
  const api = useTRPCClient();
  const cache = useQueryClient();
  const queryKey = ["live-optimization", id];
  // The stream and a query can overtake each other.
  function newest(fresh: OptimizationDetail): OptimizationDetail {
    const known = cache.getQueryData<OptimizationDetail>(queryKey);
    return known && (known.revision > fresh.revision || known.trials > fresh.trials) ? known : fresh;
  }
  const { data, error, refetch, failureCount } = useQuery({
    queryKey,
    queryFn: async ({ signal }) => newest(await api.optimizations.get.query({ id }, { signal })),
    refetchInterval: ({ state }) => (state.data && !hasEnded(state.data.status) ? QUIET_MS : ENDED_QUIET_MS),
  });
  useStream(data && isLive(data.status) ? id : null, () =>
    api.optimizations.watch.subscribe(
      { id },
      { onData: (fresh) => cache.setQueryData(queryKey, newest(fresh)) },
    ),
  );
  return { data, error, refetch, isStale: data !== undefined && (failureCount > 0 || error !== null) };
}
