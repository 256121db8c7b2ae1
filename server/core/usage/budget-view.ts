import { z } from "zod";
import { formatUsd } from "@/server/core/text/format";

export const BUDGET_SCOPES = ["project", "person"] as const;
export type BudgetScope = (typeof BUDGET_SCOPES)[number];

export const DEFAULT_WARN_AT_PERCENT = 80;

/** Where it is not known which budget it was. */
export const BUDGET_REACHED = "The project or the proposer reached their monthly budget";

export const budgetViewSchema = z.object({
  scope: z.enum(BUDGET_SCOPES),
  id: z.string().describe("The project's or the person's"),
  name: z.string(),
  monthlyUsd: z.number(),
  warnAtPercent: z.int(),
  month: z.string().describe("In UTC, as YYYY-MM"),
  spentUsd: z.number(),
  state: z.enum(["ok", "warning", "reached"]),
});
export type BudgetView = z.infer<typeof budgetViewSchema>;

type Limit = Pick<BudgetView, "scope" | "name" | "monthlyUsd">;

function holderOf({ scope, name }: Limit): string {
  return scope === "project" ? `The project ${name}` : name;
}

function itsBudget({ scope, monthlyUsd }: Limit): string {
  return `${scope === "project" ? "its" : "their"} monthly budget of ${formatUsd(monthlyUsd)}`;
}

export const BUDGET_REMEDY =
  "It renews on the first of the month (UTC), or an admin can raise it on the Usage page.";

export function describeReached(budget: Limit): string {
  return `${holderOf(budget)} has reached ${itsBudget(budget)}`;
}

/** A sentence without its full stop. */
export function describeBudget(budget: BudgetView): string {
  return budget.state === "reached"
    ? describeReached(budget)
    : `${holderOf(budget)} has spent ${formatUsd(budget.spentUsd)} of ${itsBudget(budget)}`;
}
