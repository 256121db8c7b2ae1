import { useMutation } from "@tanstack/react-query";
import { CircleAlert, Plus, TriangleAlert, Wallet } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { EmptyState } from "@/app/_ui/empty-state";
import { Meter } from "@/app/_ui/meter";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { useBudgets } from "@/app/_usage/budget-notices";
import { formatUsd } from "@/server/core/text/format";
import type { BudgetView } from "@/server/core/usage/budget-view";
import { BudgetDialog } from "./budget-dialog";

const BARS: Record<BudgetView["state"], string> = {
  ok: "bg-accent",
  warning: "bg-warning",
  reached: "bg-danger",
};

export function Budgets(): ReactNode {
  const budgets = useBudgets();
  const isAdmin = useHasRole("admin");
  return (
    <Section
      title="Monthly budgets"
      description="A budget warns first. Once it is spent, runs pause and no model call starts."
      actions={isAdmin && <BudgetDialog trigger={<Button icon={Plus}>Set a budget</Button>} />}
    >
      <Card>
        <QueryState query={budgets}>
          {(loaded) =>
            loaded.length === 0 ? (
              <EmptyState icon={Wallet} title="No budgets yet" className="py-8">
                An admin can set one for a project or a person.
              </EmptyState>
            ) : (
              <ul className="divide-y">
                {loaded.map((budget) => (
                  <BudgetRow key={budget.id} budget={budget} canChange={isAdmin} />
                ))}
              </ul>
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}

function BudgetRow({ budget, canChange }: { budget: BudgetView; canChange: boolean }): ReactNode {
  const { scope, id, name, spentUsd, monthlyUsd, warnAtPercent, state } = budget;
  const remove = useMutation(useTRPC().usage.removeBudget.mutationOptions());
  const spent = `${formatUsd(spentUsd)} of ${formatUsd(monthlyUsd)} this month`;
  return (
    <li className="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
      <div className="min-w-0 flex-1 basis-48">
        <p className="flex flex-wrap items-center gap-2 font-medium wrap-anywhere">
          {name}
          {state === "warning" && (
            <Badge tone="warning" icon={TriangleAlert}>
              Nearly spent
            </Badge>
          )}
          {state === "reached" && (
            <Badge tone="danger" icon={CircleAlert}>
              Spent
            </Badge>
          )}
        </p>
        <p className="text-xs text-fg-subtle">
          {scope === "project" ? "Project" : "Person, in all projects"} · warns at {warnAtPercent}%
        </p>
      </div>
      <div className="flex-1 basis-48 space-y-1.5 tabular-nums">
        <p>{spent}</p>
        <Meter label={spent} total={monthlyUsd} parts={[{ amount: spentUsd, className: BARS[state] }]} />
      </div>
      {canChange && (
        <div className="flex gap-2">
          <BudgetDialog
            budget={budget}
            trigger={
              <Button size="sm" aria-label={`Change the budget of ${name}`}>
                Change
              </Button>
            }
          />
          <ConfirmDialog
            title="Remove this budget?"
            description={`${name} can then spend with no monthly limit. Paused runs stay paused until someone resumes them.`}
            trigger={
              <Button size="sm" aria-label={`Remove the budget of ${name}`}>
                Remove
              </Button>
            }
            confirmLabel="Remove budget"
            onConfirm={() => remove.mutateAsync({ scope, holder: id })}
          />
        </div>
      )}
    </li>
  );
}
