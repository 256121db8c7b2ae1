import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useTRPCClient } from "@/app/_client/trpc";
import { isLive } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";

const REFRESH_MS = 5000;

/** How many branches a run has. It asks again when the run ends, since the last ones come with that. */
export function useChangeCount({ id, status, dryRun, parentId }: RunSummary): number {
  const api = useTRPCClient().changes;
  const { data = 0 } = useQuery({
    queryKey: ["change-count", id, status],
    queryFn: () => api.count.query({ id }),
    enabled: !dryRun && parentId === null,
    refetchInterval: isLive(status) && REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  return data;
}
