import { useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_work/use-live-work";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";

export function useLiveMeasurement(id: string): LiveWork<MeasurementDetail> {
  const api = useTRPCClient().measurements;
  return useLiveWork<MeasurementDetail>(["measurement", id], {
    get: (_known, signal) => api.get.query({ id }, { signal }),
    watch: (_known, onData) => api.watch.subscribe({ id }, { onData }),
    apply: (known, fresh) => (known && known.revision > fresh.revision ? known : fresh),
    statusOf: ({ status }) => status,
  });
}
