import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useTRPCClient } from "@/app/_client/trpc";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { WorkKind } from "@/server/core/work/work-kind";

/** Each kind's name, which is also what its card is called, and the router that has its procedures. */
export const KINDS = {
  run: { title: "Run", planTitle: "Plan", router: "runs" },
  measurement: { title: "Measurement", planTitle: "Measurement plan", router: "measurements" },
  optimization: { title: "Optimization", planTitle: "Optimization plan", router: "optimizations" },
} as const satisfies Record<WorkKind, { title: string; planTitle: string; router: string }>;

/** One of the actions that every kind has. Only `approve` reads the options. */
export function useWorkAction(
  kind: WorkKind,
  action: "approve" | "decline" | "stop",
): UseMutationResult<unknown, Error, { id: string; options?: RunOptions }> {
  const procedure = useTRPCClient()[KINDS[kind].router][action];
  return useMutation({ mutationFn: (input): Promise<unknown> => procedure.mutate(input) });
}
