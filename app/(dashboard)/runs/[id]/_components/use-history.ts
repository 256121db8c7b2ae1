import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useTRPCClient } from "@/app/_client/trpc";
import type { Span } from "@/app/_runs/time-scale";
import { canResume } from "@/server/core/runs/run-status";
import type { RunDetail, RunSummary } from "@/server/core/runs/run-view";

export type History = RunDetail["history"];

const NO_HISTORY: History = [];

/** Every change of a run's status, read again whenever there is another. */
export function useHistory({ id, attempt, status }: RunSummary): History {
  const api = useTRPCClient();
  const { data } = useQuery({
    queryKey: ["run-history", id, attempt, status],
    queryFn: async () => (await api.runs.detail.query({ id, evenDeleted: true })).history,
    placeholderData: keepPreviousData,
  });
  return data ?? NO_HISTORY;
}

/** The times between one attempt's end and the next one's start. */
export function breaksOf(history: History): Span[] {
  return history.flatMap((event, index) => {
    if (index === 0 || history[index - 1]?.attempt === event.attempt) return [];
    const end = history.find(({ attempt, status }) => attempt === event.attempt - 1 && canResume(status));
    return end ? { fromMs: Date.parse(end.at), toMs: Date.parse(event.at) } : [];
  });
}
