import type { Pause } from "@/server/core/agents/agent-outcome";
import { roundUsd } from "@/server/core/agents/usage";
import { utcDay } from "@/server/core/time";
import {
  BUDGET_REMEDY,
  type BudgetScope,
  type BudgetView,
  describeBudget,
  describeReached,
} from "@/server/core/usage/budget-view";
import type { Rows, Tx } from "@/server/platform/database";
import { readSpentUsd } from "./read-spend";
import type { SpendAccount } from "./spend-account";
import { readPersonNames, readProjectNames } from "./spender-names";

/** Whose budgets some work spends from. */
export type Payers = Pick<SpendAccount, "projectId" | "personId">;

export type Budget = Omit<BudgetView, "month" | "spentUsd" | "state">;

/** Those that bind `payers`, or else all. Projects come first. */
export async function findBudgets(tx: Tx, payers?: Payers): Promise<Budget[]> {
  const rows = await (payers
    ? tx.$queryRaw<(Omit<Rows.Budget, "warnAtPercent"> & { warnAtPercent: number | bigint })[]>`
        SELECT * FROM "Budget" WHERE "subjectId" IN (${payers.projectId}, ${payers.personId})`
    : tx.budget.findMany());
  if (rows.length === 0) return [];
  const personIds = rows.filter(({ scope }) => scope === "person").map(({ subjectId }) => subjectId);
  const names = new Map([...(await readProjectNames(tx)), ...(await readPersonNames(tx, personIds))]);
  return rows
    .map(({ subjectId: id, scope, monthlyUsd, warnAtPercent }) => ({
      ...{ scope: scope as BudgetScope, id, name: names.get(id) ?? id },
      ...{ monthlyUsd, warnAtPercent: Number(warnAtPercent) },
    }))
    .sort((a, b) => b.scope.localeCompare(a.scope) || a.name.localeCompare(b.name));
}

/** A budget with what this month has spent from it. */
export async function readBudget(tx: Tx, budget: Budget): Promise<BudgetView> {
  const { scope, id, monthlyUsd, warnAtPercent } = budget;
  const month = utcDay(new Date()).slice(0, 7);
  const holder = scope === "project" ? { projectId: id } : { personId: id };
  const spentUsd = await readSpentUsd(tx, { ...holder, day: { gte: `${month}-01`, lte: `${month}-31` } });
  const isNear = spentUsd >= roundUsd((monthlyUsd * warnAtPercent) / 100);
  return {
    ...budget,
    month,
    spentUsd,
    state: spentUsd >= monthlyUsd ? "reached" : isNear ? "warning" : "ok",
  };
}

export async function readBudgets(tx: Tx, payers?: Payers): Promise<BudgetView[]> {
  return Promise.all((await findBudgets(tx, payers)).map((budget) => readBudget(tx, budget)));
}

export function budgetPause(budget: Budget): Pause {
  return { cause: "monthly-cap", message: `${describeReached(budget)}. ${BUDGET_REMEDY}` };
}

/** A plan's warnings. `outcome` says what a spent budget does to the work, as in "the run will pause at once". */
export async function budgetWarnings(tx: Tx, payers: Payers, outcome: string): Promise<string[]> {
  return (await readBudgets(tx, payers))
    .filter(({ state }) => state !== "ok")
    .map((budget) =>
      budget.state === "reached"
        ? `${describeBudget(budget)}, so ${outcome}. ${BUDGET_REMEDY}`
        : `${describeBudget(budget)}. No model call starts once it is spent.`,
    );
}
