import { useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_work/use-live-work";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";

export function useLiveOptimization(id: string): LiveWork<OptimizationDetail> {
  const api = useTRPCClient().optimizations;
  return useLiveWork<OptimizationDetail>(["optimization", id], {
    get: (_known, signal) => api.get.query({ id }, { signal }),
    watch: (_known, onData) => api.watch.subscribe({ id }, { onData }),
    apply: (known, fresh) =>
      known && (known.revision > fresh.revision || known.trials > fresh.trials) ? known : fresh,
    statusOf: ({ status }) => status,
  });
}
