import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { type BudgetView, describeBudget } from "@/server/core/usage/budget-view";

const REFRESH_MS = 15_000;

export function useBudgets(): UseQueryResult<BudgetView[], unknown> {
  return useQuery(useTRPC().usage.budgets.queryOptions(undefined, { refetchInterval: REFRESH_MS }));
}

/** The budgets that are nearly or wholly spent. With `projectId`, only that project's and the viewer's own. */
export function BudgetNotices({ projectId }: { projectId?: string }): ReactNode {
  const { viewer } = useWorkspace();
  const link = projectId !== undefined && (
    <ButtonLink size="sm" href="/usage">
      Open usage
    </ButtonLink>
  );
  return useBudgets()
    .data?.filter(({ id, state }) => state !== "ok" && (!link || id === projectId || id === viewer.id))
    .map((budget) => (
      <Callout key={budget.id} tone={budget.state === "reached" ? "danger" : "warning"} action={link}>
        {describeBudget(budget)}.
        {budget.state === "reached" && " No model call starts until next month, unless an admin raises it."}
      </Callout>
    ));
}
