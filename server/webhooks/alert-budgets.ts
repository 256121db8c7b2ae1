import { BUDGET_REMEDY, type BudgetView, describeBudget } from "@/server/core/usage/budget-view";
import type { Platform } from "@/server/platform/platform";
import { type Payers, readBudgets } from "@/server/spend/budgets";
import { queueEvent, queueTeamEvent, type WebhookEvent } from "./queue-event";

/** Tells webhooks of a threshold once a month, however many workers see it passed. */
export async function alertBudgets({ db }: Pick<Platform, "db">, payers?: Payers): Promise<void> {
  for (const budget of await readBudgets(db, payers)) {
    if (budget.state === "ok") continue;
    const { id, scope, month, monthlyUsd } = budget;
    const percent = budget.state === "reached" ? 100 : budget.warnAtPercent;
    const untold = [{ alertedMonth: { lt: month } }, { alertedPercent: { lt: percent } }];
    const where = { subjectId: id, monthlyUsd, OR: untold };
    if ((await db.budget.count({ where })) === 0) continue;
    await db.$transaction(async (tx) => {
      const data = { alertedMonth: month, alertedPercent: percent };
      if ((await tx.budget.updateMany({ where, data })).count === 0) return;
      if (scope === "person") await queueTeamEvent(tx, "alerts", eventOf(budget));
      else await queueEvent(tx, { topic: "alerts", projectId: id }, () => eventOf(budget));
    });
  }
}

function eventOf(budget: BudgetView): Omit<WebhookEvent, "project"> {
  const isReached = budget.state === "reached";
  return {
    type: isReached ? "budget.reached" : "budget.warning",
    headline: describeBudget(budget),
    detail: isReached ? `No more model calls start. ${BUDGET_REMEDY}` : null,
    path: "/usage",
    data: { budget },
  };
}
