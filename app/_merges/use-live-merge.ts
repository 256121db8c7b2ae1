import { useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_work/use-live-work";
import type { MergeView } from "@/server/core/merges/merge-view";

export function useLiveMerge(id: string): LiveWork<MergeView> {
  const api = useTRPCClient().merges;
  return useLiveWork<MergeView>(["merge", id], {
    get: (_known, signal) => api.get.query({ id }, { signal }),
    watch: (_known, onData) => api.watch.subscribe({ id }, { onData }),
    apply: (known, fresh) => (known && known.revision > fresh.revision ? known : fresh),
    statusOf: ({ status }) => status,
  });
}
