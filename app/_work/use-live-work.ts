import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useStream } from "@/app/_client/use-stream";
import { hasEnded, isLive, type RunStatus } from "@/server/core/runs/run-status";
import type { WorkKind } from "@/server/core/work/work-kind";

export interface LiveWork<View> extends Pick<UseQueryResult<View>, "data" | "error" | "refetch"> {
  status: RunStatus | undefined;
  /** The server has stopped answering, so `data` may be out of date. */
  isStale: boolean;
}

/** `known` is what the page has already, so that a source can ask for the rest alone. */
interface WorkSource<View, News> {
  get: (known: View | undefined, signal: AbortSignal) => Promise<News>;
  watch: (known: View | undefined, onData: (news: News) => void) => { unsubscribe: () => void };
  /** The stream and a query can overtake each other, so it must drop news that is older than `known`. */
  apply: (known: View | undefined, news: News) => View;
  statusOf: (view: View) => RunStatus;
  /** `apply` reuses what has not changed, which saves comparing the whole view. */
  isIncremental?: boolean;
}

/** After this long without news it asks, which also serves the work that has no stream. */
const QUIET_MS = 2500;
const ENDED_QUIET_MS = 15_000;

/** Follows a piece of work: over SSE while it is live and the tab is in view, and otherwise by asking. */
export function useLiveWork<View, News = View>(
  key: [kind: WorkKind, id: string, attempt?: number],
  { get, watch, apply, statusOf, isIncremental = false }: WorkSource<View, News>,
): LiveWork<View> {
  const cache = useQueryClient();
  const queryKey = ["live-work", ...key];
  const known = (): View | undefined => cache.getQueryData<View>(queryKey);
  const { data, error, refetch, failureCount } = useQuery<View>({
    queryKey,
    async queryFn({ signal }) {
      const news = await get(known(), signal);
      return apply(known(), news);
    },
    refetchInterval: ({ state }) =>
      state.data && hasEnded(statusOf(state.data)) ? ENDED_QUIET_MS : QUIET_MS,
    structuralSharing: !isIncremental,
  });
  const status = data && statusOf(data);
  useStream(status && isLive(status) ? key.join(" ") : null, () =>
    watch(known(), (news) => cache.setQueryData<View>(queryKey, apply(known(), news))),
  );
  return {
    data,
    error,
    refetch,
    status,
    isStale: data !== undefined && (failureCount > 0 || error !== null),
  };
}
