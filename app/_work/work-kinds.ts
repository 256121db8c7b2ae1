import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useTRPCClient } from "@/app/_client/trpc";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { WorkKind } from "@/server/core/work/work-kind";

interface KindFacts {
  /** Its name, which is also what its card is called. */
  title: string;
  planTitle: string;
  /** The router that has its procedures. */
  router: string;
  /** What to know before stopping. A run asks nothing first, since Resume undoes it. */
  stopWarning: string | null;
}

export const KINDS = {
  run: { title: "Run", planTitle: "Plan", router: "runs", stopWarning: null },
  measurement: {
    title: "Measurement",
    planTitle: "Measurement plan",
    router: "measurements",
    stopWarning:
      "The trials that have ended are kept, and those cut short are not counted. It cannot be resumed.",
  },
  optimization: {
    title: "Optimization",
    planTitle: "Optimization plan",
    router: "optimizations",
    stopWarning:
      "Its trials and any kept fixes stay, and what is not yet proven is given up. It cannot be resumed.",
  },
  merge: {
    title: "Merge",
    planTitle: "Merge plan",
    router: "merges",
    stopWarning: "It makes no branch, and the run's branches stay as they are. It cannot be resumed.",
  },
} as const satisfies Record<WorkKind, KindFacts>;

/** One of the actions that every kind has. Only `approve` reads the options. */
export function useWorkAction(
  kind: WorkKind,
  action: "approve" | "decline" | "stop",
): UseMutationResult<unknown, Error, { id: string; options?: RunOptions }> {
  const procedure = useTRPCClient()[KINDS[kind].router][action];
  return useMutation({ mutationFn: (input): Promise<unknown> => procedure.mutate(input) });
}
