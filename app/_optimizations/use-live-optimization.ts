import { useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_client/use-live-work";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";

export function useLiveOptimization(id: string): LiveWork<OptimizationDetail> {
  const api = useTRPCClient().optimizations;
  return useLiveWork<OptimizationDetail>(["live-optimization", id], {
    get: (signal) => api.get.query({ id }, { signal }),
    watch: (onData) => api.watch.subscribe({ id }, { onData }),
    isNewer: (known, fresh) => known.revision > fresh.revision || known.trials > fresh.trials,
  });
}
