import { useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_client/use-live-work";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";

export function useLiveMeasurement(id: string): LiveWork<MeasurementDetail> {
  const api = useTRPCClient().measurements;
  return useLiveWork<MeasurementDetail>(["live-measurement", id], {
    get: (signal) => api.get.query({ id }, { signal }),
    watch: (onData) => api.watch.subscribe({ id }, { onData }),
    isNewer: (known, fresh) => known.revision > fresh.revision,
  });
}
