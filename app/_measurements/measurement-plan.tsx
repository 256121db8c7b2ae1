"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Card } from "@/app/_ui/card";
import { Field } from "@/app/_ui/field";
import { ModelPicker } from "@/app/_ui/model-picker";
import { QueryState } from "@/app/_ui/query-state";
import { formatUsd } from "@/server/core/text/format";
import type { MeasurementPlan, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { RuntimeName } from "@/server/core/project-settings";
import { count } from "@/server/core/text/text";
import { PlanForm, PlanHeader } from "./plan-form";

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
  return (
    <Card role="group" aria-label="Measurement plan">
      <QueryState query={query}>
        {(plan) => (
          <PlanForm
            plan={plan}
            head={<Head measurement={measurement} plan={plan} />}
            capHint={describeEstimate(plan)}
            approve={{
              label: `Run ${measurement.rivalId === null ? "" : "up to "}${count(plan.mostTrials, "trial")}`,
              icon: Gauge,
              isPending: approve.isPending,
              onApprove: (maxCostUsd) => approve.mutate({ id, options: { model, runtime, maxCostUsd } }),
            }}
            decline={{ isPending: decline.isPending, onDecline: () => decline.mutate({ id }) }}
          >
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
          </PlanForm>
        )}
      </QueryState>
    </Card>
  );
}

function Head({ measurement, plan }: { measurement: MeasurementSummary; plan: MeasurementPlan }): ReactNode {
  return (
    <PlanHeader
      title={`Measure ${measurement.workflow}`}
      badges={<RunStatusBadge status={measurement.status} />}
      proposal={measurement}
    >
      {measurement.rivalId === null
        ? `${count(plan.mostTrials, "trial")}, each a real and independent run.`
        : `Fresh trials of the old and the new version in turn, until there is a verdict: ${plan.mostTrials} at most.`}
    </PlanHeader>
  );
}

function describeEstimate({ estimatedCostUsd, agents }: MeasurementPlan): string {
  if (estimatedCostUsd !== null) return `Estimated cost: ${formatUsd(estimatedCostUsd)}, from earlier runs.`;
  return agents ? "No history to estimate the cost from." : "Only what its commands report counts as cost.";
}
