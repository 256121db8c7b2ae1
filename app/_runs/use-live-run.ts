import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { type ApiOutputs, useTRPCClient } from "@/app/_client/trpc";
import { useStream } from "@/app/_client/use-stream";
import { unpackCall } from "@/server/core/runs/call-packing";
import { hasEnded, isLive } from "@/server/core/runs/run-status";
import type { RunChanges } from "@/server/core/runs/run-view";

export type LiveRun = Omit<RunChanges, "log">;

export interface LiveRunQuery extends Pick<UseQueryResult<LiveRun>, "data" | "error" | "refetch"> {
  /** The server has stopped answering, so `data` may be out of date. */
  isStale: boolean;
}

/** After this long without news it asks, which also serves the runs that have no stream. */
const QUIET_MS = 2500;
const ENDED_QUIET_MS = 15_000;

/** A run and its agents: a snapshot, then increments over SSE while it is live and the tab is in view. */
export function useLiveRun(id: string, attempt?: number): LiveRunQuery {
  const api = useTRPCClient();
  const cache = useQueryClient();
  const { data, error, refetch, failureCount } = useQuery({
    queryKey: keyOf(id, attempt),
    async queryFn({ queryKey, signal }) {
      const seen = positionOf(cache.getQueryData(queryKey));
      const feed = await api.runs.feed.query({ id, attempt, seen }, { signal });
      return applyFeed(cache.getQueryData(queryKey), feed);
    },
    refetchInterval: ({ state }) =>
      state.data && hasEnded(state.data.run.status) ? ENDED_QUIET_MS : QUIET_MS,
    structuralSharing: false,
  });

  const key = keyOf(id, attempt);
  useStream(data && isLive(data.run.status) ? key.join(" ") : null, () =>
    api.runs.watch.subscribe(
      { id, attempt, seen: positionOf(cache.getQueryData(key)) },
      { onData: ({ data: feed }) => cache.setQueryData<LiveRun>(key, (known) => applyFeed(known, feed)) },
    ),
  );

  return { data, error, refetch, isStale: data !== undefined && (failureCount > 0 || error !== null) };
}

function keyOf(id: string, attempt: number | undefined): unknown[] {
  return ["live-run", id, attempt];
}

function positionOf(known: LiveRun | undefined): { attempt: number; revision: number } | undefined {
  return known && { attempt: known.run.attempt, revision: known.run.revision };
}

/** The stream and a query can overtake each other, so an older batch is dropped. */
function applyFeed(known: LiveRun | undefined, packed: ApiOutputs["runs"]["feed"]): LiveRun {
  const feed = { ...packed, calls: packed.calls.map(unpackCall) };
  if (known && feed.run.revision < known.run.revision) return known;
  if (!known || feed.isWhole) return feed;
  if (feed.calls.length === 0) return { ...feed, calls: known.calls };
  const calls = new Map([...known.calls, ...feed.calls].map((call) => [call.id, call]));
  return { ...feed, calls: [...calls.values()].sort((first, second) => first.position - second.position) };
}
