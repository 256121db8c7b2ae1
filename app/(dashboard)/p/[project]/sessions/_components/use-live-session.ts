import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { useTRPCClient } from "@/app/_client/trpc";
import { useIsTabVisible } from "@/app/_ui/use-is-tab-visible";
import type { SessionChanges } from "@/server/core/sessions/session-view";

interface LiveSessionQuery extends Pick<UseQueryResult<SessionChanges>, "data" | "error" | "refetch"> {
  /** The server has stopped answering, so `data` may be out of date. */
  isStale: boolean;
}

/** After this long without news it asks, which covers for a stream that is down or held back by a proxy. */
const QUIET_MS = 3000;

/** A whole session: a snapshot, then increments over SSE while the tab is in view. */
export function useLiveSession(id: string): LiveSessionQuery {
  const api = useTRPCClient();
  const cache = useQueryClient();
  const { data, error, refetch, failureCount } = useQuery({
    queryKey: keyOf(id),
    async queryFn({ queryKey, signal }) {
      const afterRevision = cache.getQueryData<SessionChanges>(queryKey)?.session.revision;
      const changes = await api.sessions.changes.query({ id, afterRevision }, { signal });
      return applyChanges(cache.getQueryData(queryKey), changes);
    },
    refetchInterval: QUIET_MS,
    structuralSharing: false,
  });

  // Once the server answers again a new stream opens, even if the old one has given up.
  const isAnswering = failureCount === 0 && error === null;
  const wantsStream = useIsTabVisible() && data !== undefined && isAnswering;
  useEffect(() => {
    if (!wantsStream) return;
    const read = (): SessionChanges | undefined => cache.getQueryData(keyOf(id));
    const stream = api.sessions.watch.subscribe(
      { id, afterRevision: read()?.session.revision },
      {
        onData({ data: changes }) {
          const known = read();
          cache.setQueryData(keyOf(id), applyChanges(known, changes));
          if (concernsOtherViews(known, changes)) void cache.invalidateQueries();
        },
      },
    );
    return () => stream.unsubscribe();
  }, [api, cache, id, wantsStream]);

  return { data, error, refetch, isStale: !isAnswering };
}

function keyOf(id: string): unknown[] {
  return ["live-session", id];
}

/** The stream and a query can overtake each other, so an older batch is dropped, and so is an entry seen before. */
function applyChanges(known: SessionChanges | undefined, changes: SessionChanges): SessionChanges {
  if (!known) return changes;
  if (changes.session.revision < known.session.revision) return known;
  const added = changes.entries.filter(({ id }) => !known.entries.some((entry) => entry.id === id));
  return { ...changes, entries: added.length === 0 ? known.entries : [...known.entries, ...added] };
}

/** A turn can propose, stop, resume or save, which the sidebar, the cards and the panel then show. */
function concernsOtherViews(
  known: SessionChanges | undefined,
  { session, entries }: SessionChanges,
): boolean {
  return session.status !== known?.session.status || entries.some((entry) => "subjectId" in entry);
}
