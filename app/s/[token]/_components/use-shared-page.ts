import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { hasEnded } from "@/server/core/runs/run-status";
import { detailsPageStart, type SharedContent, type SharedPage } from "@/server/core/share-view";

const LIVE_MS = 2000;
/** Ended work can be resumed, and its link revoked. */
const ENDED_MS = 15_000;

export function isUnderWay(content: SharedContent): boolean {
  const sides = content.kind === "comparison" ? [content.before, content.after] : [content];
  return sides.some(({ status }) => !hasEnded(status));
}

/** Follows a link from the page that the server rendered. `page` becomes null when the link dies. */
export function useSharedPage(
  token: string,
  firstPage: SharedPage,
  item: number | null,
): { page: SharedPage | null; isStale: boolean } {
  const cache = useQueryClient();
  const from = detailsPageStart(item ?? 1);
  const [firstFrom] = useState(from);
  const {
    data = firstPage,
    failureCount,
    isError,
  } = useQuery({
    queryKey: ["shared-page", token, from],
    async queryFn({ queryKey, signal }): Promise<SharedPage | null> {
      const known = cache.getQueryData<SharedPage | null>(queryKey) ?? null;
      const response = await fetch(`/s/${token}/data?item=${from}&seen=${known?.revision ?? ""}`, { signal });
      if (response.status === 404) return null;
      if (!response.ok) throw new Error(`The server answered ${response.status}.`);
      return response.status === 204 ? known : ((await response.json()) as SharedPage);
    },
    initialData: from === firstFrom ? firstPage : undefined,
    placeholderData: keepPreviousData,
    staleTime: LIVE_MS,
    refetchInterval: ({ state }) =>
      state.data === null ? false : !state.data || isUnderWay(state.data.content) ? LIVE_MS : ENDED_MS,
  });
  return { page: data, isStale: failureCount > 0 || isError };
}
