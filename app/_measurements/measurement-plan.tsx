"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { RuntimeSelect, SetUpLink } from "@/app/_runtimes/runtime-select";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card, CardFooter } from "@/app/_ui/card";
import { Field } from "@/app/_ui/field";
import { Form } from "@/app/_ui/form";
import { ModelPicker } from "@/app/_ui/model-picker";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { formatUsd } from "@/server/core/format";
import type { MeasurementPlan, MeasurementSummary } from "@/server/core/measurement-view";
import type { RuntimeName } from "@/server/core/project-settings";
import { count } from "@/server/core/text";
import { CostCapField, readCostCap } from "./measure-fields";
import { TrialFacts, Warnings } from "./plan-details";

/** A measurement that awaits approval, with its choices and the button that starts it. */
export function MeasurementPlanCard({ measurement }: { measurement: MeasurementSummary }): ReactNode {
  const { id } = measurement;
  const trpc = useTRPC();
  const [model, setModel] = useState<string>();
  const [runtime, setRuntime] = useState<RuntimeName>();
  const query = useQuery(
    trpc.measurements.plan.queryOptions(
      { id, options: { model, runtime } },
      { placeholderData: keepPreviousData },
    ),
  );
  const approve = useMutation(trpc.measurements.approve.mutationOptions());
  const decline = useMutation(trpc.measurements.decline.mutationOptions());
  const canDecide = useHasRole("member");
  return (
    <Card role="group" aria-label="Measurement plan">
      <QueryState query={query}>
        {(plan) => (
          <Form
            className="gap-0"
            onSubmit={(fields) =>
              approve.mutate({ id, options: { model, runtime, maxCostUsd: readCostCap(fields) } })
            }
          >
            {/* Enter in a field presses a form's first submit button, and no single key may spend money. */}
            <button type="submit" disabled hidden />
            <PlanHeader measurement={measurement} plan={plan} />
            <div className="border-t p-4">
              <TrialFacts plan={plan} />
            </div>
            <fieldset
              disabled={!canDecide}
              className="grid min-w-0 items-start gap-3 border-t p-4 sm:grid-cols-2"
            >
              <CostCapField defaultValue={plan.maxCostUsd} hint={describeEstimate(plan)} />
              {plan.agents && measurement.rivalId === null && plan.variants.length === 0 && (
                <>
                  <Field label="Model">
                    <ModelPicker
                      value={plan.agents.model}
                      onValueChange={(next) => setModel(next ?? undefined)}
                    />
                  </Field>
                  <Field label="Runtime">
                    <RuntimeSelect value={runtime ?? plan.runtime} onValueChange={setRuntime} />
                  </Field>
                </>
              )}
            </fieldset>
            <PlanNotices plan={plan} canDecide={canDecide} />
            {canDecide && (
              <CardFooter>
                <Button pending={decline.isPending} onClick={() => decline.mutate({ id })}>
                  Don&apos;t run
                </Button>
                <Button
                  type="submit"
                  variant="primary"
                  icon={Gauge}
                  pending={approve.isPending}
                  disabled={plan.blocker !== null || plan.needsSecondApprover}
                >
                  Run {measurement.rivalId !== null && "up to "}
                  {count(plan.mostTrials, "trial")}
                </Button>
              </CardFooter>
            )}
          </Form>
        )}
      </QueryState>
    </Card>
  );
}

function PlanHeader({
  measurement,
  plan,
}: {
  measurement: MeasurementSummary;
  plan: MeasurementPlan;
}): ReactNode {
  return (
    <header className="space-y-1 p-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <h2 className="text-base font-semibold wrap-anywhere">Measure {measurement.workflow}</h2>
        <RunStatusBadge status={measurement.status} />
      </div>
      <p>
        {measurement.rivalId === null
          ? `${count(plan.mostTrials, "trial")}, each a real and independent run.`
          : `Fresh trials of the old and the new version in turn, until there is a verdict: ${plan.mostTrials} at most.`}
      </p>
      <p className="text-fg-subtle">
        Proposed by {measurement.proposedBy}, <RelativeTime time={measurement.createdAt} />
      </p>
    </header>
  );
}

export function PlanNotices({ plan, canDecide }: { plan: MeasurementPlan; canDecide: boolean }): ReactNode {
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

function describeEstimate({ estimatedCostUsd, agents }: MeasurementPlan): string {
  if (estimatedCostUsd !== null) return `Estimated cost: ${formatUsd(estimatedCostUsd)}, from earlier runs.`;
  return agents ? "No history to estimate the cost from." : "Only what its commands report counts as cost.";
}
