import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { hasEnded, isLive, type RunStatus } from "@/server/core/runs/run-status";
import { useStream } from "./use-stream";

export interface LiveWork<View> extends Pick<UseQueryResult<View>, "data" | "error" | "refetch"> {
  /** The server has stopped answering, so `data` may be out of date. */
  isStale: boolean;
}

interface WorkSource<View> {
  get: (signal: AbortSignal) => Promise<View>;
  watch: (onData: (view: View) => void) => { unsubscribe: () => void };
  /** The stream and a query can overtake each other. */
  isNewer: (known: View, fresh: View) => boolean;
}

const QUIET_MS = 2500;
const ENDED_QUIET_MS = 30_000;

/** A measurement or an optimization: over SSE while it is live, and by asking when the stream is quiet. */
export function useLiveWork<View extends { status: RunStatus }>(
  queryKey: [kind: string, id: string],
  { get, watch, isNewer }: WorkSource<View>,
): LiveWork<View> {
  const cache = useQueryClient();
  function newest(fresh: View): View {
    const known = cache.getQueryData<View>(queryKey);
    return known && isNewer(known, fresh) ? known : fresh;
  }
  const { data, error, refetch, failureCount } = useQuery<View>({
    queryKey,
    queryFn: async ({ signal }) => newest(await get(signal)),
    refetchInterval: ({ state }) => (state.data && !hasEnded(state.data.status) ? QUIET_MS : ENDED_QUIET_MS),
  });
  useStream(data && isLive(data.status) ? queryKey[1] : null, () =>
    watch((fresh) => cache.setQueryData<View>(queryKey, newest(fresh))),
  );
  return { data, error, refetch, isStale: data !== undefined && (failureCount > 0 || error !== null) };
}
