import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ChangeEvent } from "react";
import { z } from "zod";
import { type ApiOutputs, useTRPCClient } from "@/app/_client/trpc";
import { useKept } from "@/app/_client/use-kept";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import type { WorkKind } from "@/server/core/work/work-kind";
import { KINDS } from "./work-kinds";

const changesSchema = z.object({
  choices: runOptionsSchema.pick({
    model: true,
    phaseModels: true,
    runtime: true,
    access: true,
    waitForQuotaMs: true,
    inWorktree: true,
    ref: true,
  }),
  /** As they were typed, which may be no number yet. */
  caps: z.object({ maxAgents: z.string(), maxCostUsd: z.string() }).partial(),
});
type Changes = z.infer<typeof changesSchema>;

const UNCHANGED: Changes = { choices: {}, caps: {} };

export type PlanOf<Kind extends WorkKind> = ApiOutputs[(typeof KINDS)[Kind]["router"]]["plan"];

export type PlanChoices = Changes["choices"];

export interface PlanChanges {
  choices: PlanChoices;
  choose: (change: PlanChoices) => void;
  /** The props of a cap's field, which holds `planned` until someone types in it. */
  capField: (
    name: keyof Changes["caps"],
    planned: number | null,
  ) => { value: string; onChange: (event: ChangeEvent<HTMLInputElement>) => void };
  isChanged: boolean;
  undo: () => void;
}

export interface OpenPlan<Plan> extends PlanChanges {
  kind: WorkKind;
  id: string;
  /** The plan as it would be with `choices`. */
  query: UseQueryResult<Plan>;
}

/** What someone has changed in a plan and not yet approved. The browser's tab keeps it. */
export function usePlanChanges(key: string): PlanChanges {
  const [changes, update] = useKept(`plan:${key}`, changesSchema, UNCHANGED);
  return {
    choices: changes.choices,
    choose: (change) => update((before) => ({ ...before, choices: { ...before.choices, ...change } })),
    capField: (name, planned) => ({
      value: changes.caps[name] ?? String(planned ?? ""),
      onChange: ({ target }) =>
        update((before) => ({ ...before, caps: { ...before.caps, [name]: target.value } })),
    }),
    isChanged: changes !== UNCHANGED,
    undo: () => update(() => UNCHANGED),
  };
}

export function usePlanQuery<Kind extends WorkKind>(
  kind: Kind,
  id: string,
  choices: PlanChoices,
): UseQueryResult<PlanOf<Kind>> {
  const { router }: (typeof KINDS)[WorkKind] = KINDS[kind];
  const procedure = useTRPCClient()[router].plan;
  return useQuery({
    queryKey: ["plan", id, choices],
    queryFn: async () => (await procedure.query({ id, options: choices })) as PlanOf<Kind>,
    placeholderData: keepPreviousData,
  });
}

/** A plan that awaits approval, and what the approver has changed in it. */
export function usePlan<Kind extends WorkKind>(kind: Kind, id: string): OpenPlan<PlanOf<Kind>> {
  const changes = usePlanChanges(id);
  return { kind, id, query: usePlanQuery(kind, id, changes.choices), ...changes };
}
