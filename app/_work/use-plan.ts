import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import { type ApiOutputs, useTRPCClient } from "@/app/_client/trpc";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { WorkKind } from "@/server/core/work/work-kind";
import { KINDS } from "./work-kinds";

export type PlanOf<Kind extends WorkKind> = ApiOutputs[(typeof KINDS)[Kind]["router"]]["plan"];

export type PlanChoices = Pick<RunOptions, "model" | "phaseModels" | "runtime" | "access">;

export interface OpenPlan<Plan> {
  kind: WorkKind;
  id: string;
  /** The plan as it would be with `choices`. */
  query: UseQueryResult<Plan>;
  choices: PlanChoices;
  choose: (change: PlanChoices) => void;
}

/** A plan that awaits approval, and what the approver has changed in it. */
export function usePlan<Kind extends WorkKind>(kind: Kind, id: string): OpenPlan<PlanOf<Kind>> {
  const procedure = useTRPCClient()[KINDS[kind as WorkKind].router].plan;
  const [choices, setChoices] = useState<PlanChoices>({});
  const query = useQuery({
    queryKey: ["plan", id, choices],
    queryFn: async () => (await procedure.query({ id, options: choices })) as PlanOf<Kind>,
    placeholderData: keepPreviousData,
  });
  return { kind, id, query, choices, choose: (change) => setChoices({ ...choices, ...change }) };
}
