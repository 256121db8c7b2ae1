"use client";

import { type LucideIcon, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { SetUpLink } from "@/app/_runtimes/runtime-select";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card, CardFooter } from "@/app/_ui/card";
import { cn } from "@/app/_ui/cn";
import { Form, FormError } from "@/app/_ui/form";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { WorkKind } from "@/server/core/work/work-kind";
import { readCaps } from "./cap-fields";
import { StatusBadge } from "./status-badge";
import type { OpenPlan, PlanOf } from "./use-plan";
import { WorkHeading } from "./work-card";
import { KINDS, useWorkAction } from "./work-kinds";
import { Warnings } from "./work-notices";

type AnyPlan = PlanOf<WorkKind>;

interface PlanFormProps<Plan> {
  open: OpenPlan<Plan>;
  title: string;
  proposal: { proposedBy: string; createdAt: string };
  /** What it will do, in a sentence. */
  summary: (plan: Plan) => ReactNode;
  approveLabel: (plan: Plan) => string;
  approveIcon: LucideIcon;
  /** Stands at the start of the row of buttons. */
  otherAction?: ReactNode;
  /** Its facts in `PlanSection`s, and its controls in `PlanFields`. */
  children: (plan: Plan) => ReactNode;
}

/** The decision on a plan of any kind. */
export function PlanForm<Plan extends AnyPlan>(props: PlanFormProps<Plan>): ReactNode {
  const { open, title, proposal, summary, approveLabel, approveIcon, otherAction, children } = props;
  const { kind, id, query, choices } = open;
  const plan = query.data;
  const approve = useWorkAction(kind, "approve");
  const decline = useWorkAction(kind, "decline");
  const canDecide = useHasRole("member");
  return (
    <Card role="group" aria-label={KINDS[kind].planTitle}>
      <Form
        className="gap-0"
        onSubmit={(fields) =>
          approve.mutate({
            id,
            options: { ...choices, ...readCaps(fields), shownCommit: fields.shownCommit },
          })
        }
      >
        {/* Enter in a field presses a form's first submit button, and no single key may spend money. */}
        <button type="submit" disabled hidden />
        <header className="space-y-1 p-4">
          <WorkHeading title={title}>
            <StatusBadge status="awaiting-approval" />
          </WorkHeading>
          {plan && <p className="wrap-anywhere">{summary(plan)}</p>}
          <p className="text-fg-subtle">
            Proposed by {proposal.proposedBy}, <RelativeTime time={proposal.createdAt} />
          </p>
        </header>
        <QueryState query={query}>{children}</QueryState>
        <div className="space-y-3 px-4 pb-4 empty:hidden">
          {plan && <FormError error={query.error} />}
          {plan && <PlanNotices plan={plan} canDecide={canDecide} />}
        </div>
        {/* A plan that cannot be read, as when its project's folder has moved, can still be declined. */}
        {canDecide && !query.isPending && (
          <CardFooter>
            {plan && otherAction}
            {open.isChanged && (
              <Button variant="ghost" icon={Undo2} onClick={open.undo}>
                Undo changes
              </Button>
            )}
            <Button pending={decline.isPending} onClick={() => decline.mutate({ id })}>
              Don&apos;t run
            </Button>
            {plan && (
              <Button
                type="submit"
                variant="primary"
                icon={approveIcon}
                className="max-sm:w-full"
                pending={approve.isPending}
                disabled={plan.blocker !== null || plan.needsSecondApprover}
              >
                {approveLabel(plan)}
              </Button>
            )}
          </CardFooter>
        )}
      </Form>
    </Card>
  );
}

export function PlanSection({ children }: { children: ReactNode }): ReactNode {
  return <div className="space-y-3 border-t p-4">{children}</div>;
}

/** Controls that only someone who may decide can change. */
export function PlanFields({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <fieldset
      disabled={!useHasRole("member")}
      className={cn("grid min-w-0 items-start gap-3 border-t p-4 sm:grid-cols-2", className)}
    >
      {children}
    </fieldset>
  );
}

function PlanNotices({ plan, canDecide }: { plan: AnyPlan; canDecide: boolean }): ReactNode {
  return (
    <>
      <Warnings warnings={plan.warnings} />
      {plan.blocker && (
        <Callout tone="danger" action={<SetUpLink runtime={plan.runtime} />}>
          {plan.blocker}
        </Callout>
      )}
      {plan.needsSecondApprover && (
        <Callout>
          This project needs an approver other than the proposer. Send this page to a teammate.
        </Callout>
      )}
      {!canDecide && <Callout>A member or an admin has to approve this plan.</Callout>}
    </>
  );
}
