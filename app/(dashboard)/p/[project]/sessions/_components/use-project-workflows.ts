import { useQuery } from "@tanstack/react-query";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import type { RunSummary } from "@/server/core/runs/run-view";

export type Saved = ApiOutputs["runs"]["startable"][number];

/** What the run picker holds when it shows the saved workflows and no run. */
export const SAVED = "saved";

const REFRESH_MS = 5000;

/** The project's latest runs, and its saved workflows apart from the examples that come with Muster. */
export function useProjectWorkflows(enabled: boolean): { runs: RunSummary[]; saved: Saved[] } {
  const trpc = useTRPC();
  const { id: projectId } = useProject();
  const runs = useQuery(trpc.runs.list.queryOptions({ projectId }, { enabled, refetchInterval: REFRESH_MS }));
  const startable = useQuery(trpc.runs.startable.queryOptions({ projectId }, { enabled }));
  return {
    runs: runs.data?.runs ?? [],
    saved: startable.data?.filter(({ origin }) => origin !== "example") ?? [],
  };
}
