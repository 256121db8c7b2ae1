"use client";

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { SetUpLink } from "@/app/_runtimes/runtime-select";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { CardFooter } from "@/app/_ui/card";
import { Form } from "@/app/_ui/form";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { MeasurementPlan } from "@/server/core/measurements/measurement-view";
import { CostCapField, readCostCap } from "./measure-fields";
import { TrialFacts, Warnings } from "./plan-details";

interface PlanFormProps {
  plan: MeasurementPlan;
  /** What stands above the facts of a trial. */
  head: ReactNode;
  capHint: string;
  approve: {
    label: string;
    icon: LucideIcon;
    isPending: boolean;
    onApprove: (maxCostUsd: ReturnType<typeof readCostCap>) => void;
  };
  decline: { isPending: boolean; onDecline: () => void };
  /** The choices beside the cost cap. */
  children: ReactNode;
}

/** The decision on a plan that runs trials: that of a measurement, or of an optimization. */
export function PlanForm({ plan, head, capHint, approve, decline, children }: PlanFormProps): ReactNode {
  const canDecide = useHasRole("member");
  return (
    <Form className="gap-0" onSubmit={(fields) => approve.onApprove(readCostCap(fields))}>
      {/* Enter in a field presses a form's first submit button, and no single key may spend money. */}
      <button type="submit" disabled hidden />
      {head}
      <div className="border-t p-4">
        <TrialFacts plan={plan} />
      </div>
      <fieldset disabled={!canDecide} className="grid min-w-0 items-start gap-3 border-t p-4 sm:grid-cols-2">
        <CostCapField defaultValue={plan.maxCostUsd} hint={capHint} />
        {children}
      </fieldset>
      <PlanNotices plan={plan} canDecide={canDecide} />
      {canDecide && (
        <CardFooter>
          <Button pending={decline.isPending} onClick={decline.onDecline}>
            Don&apos;t run
          </Button>
          <Button
            type="submit"
            variant="primary"
            icon={approve.icon}
            pending={approve.isPending}
            disabled={plan.blocker !== null || plan.needsSecondApprover}
          >
            {approve.label}
          </Button>
        </CardFooter>
      )}
    </Form>
  );
}

interface PlanHeaderProps {
  title: string;
  badges: ReactNode;
  proposal: { proposedBy: string; createdAt: string };
  children: ReactNode;
}

export function PlanHeader({ title, badges, proposal, children }: PlanHeaderProps): ReactNode {
  return (
    <header className="space-y-1 p-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <h2 className="text-base font-semibold wrap-anywhere">{title}</h2>
        {badges}
      </div>
      <p>{children}</p>
      <p className="text-fg-subtle">
        Proposed by {proposal.proposedBy}, <RelativeTime time={proposal.createdAt} />
      </p>
    </header>
  );
}

function PlanNotices({ plan, canDecide }: { plan: MeasurementPlan; canDecide: boolean }): ReactNode {
  return (
    <div className="space-y-3 px-4 pb-4">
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
    </div>
  );
}
