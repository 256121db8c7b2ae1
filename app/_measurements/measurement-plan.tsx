"use client";

import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import { CostCapField } from "@/app/_work/cap-fields";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Field } from "@/app/_ui/field";
import { ModelPicker } from "@/app/_ui/model-picker";
import { usePlan } from "@/app/_work/use-plan";
import { formatUsd } from "@/server/core/text/format";
import type { MeasurementPlan, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { PlanFields, PlanForm, PlanSection } from "@/app/_work/plan-form";
import { TrialFacts } from "./plan-details";

/** A measurement that awaits approval, with its choices and the button that starts it. */
export function MeasurementPlanCard({ measurement }: { measurement: MeasurementSummary }): ReactNode {
  const open = usePlan("measurement", measurement.id);
  const { choices, choose } = open;
  const isSettlement = measurement.rivalId !== null;
  return (
    <PlanForm
      open={open}
      title={`Measure ${measurement.isInLibrary ? "all workflows" : measurement.workflow}`}
      proposal={measurement}
      summary={({ mostTrials }) =>
        isSettlement
          ? `Fresh trials of the old and the new version in turn, until there is a verdict: ${mostTrials} at most.`
          : `${count(mostTrials, "trial")}, each a real and independent run.`
      }
      approveLabel={({ mostTrials }) => `Run ${isSettlement ? "up to " : ""}${count(mostTrials, "trial")}`}
      approveIcon={Gauge}
    >
      {(plan) => (
        <>
          <PlanSection>
            <TrialFacts plan={plan} />
          </PlanSection>
          <PlanFields>
            <CostCapField {...open.capField("maxCostUsd", plan.maxCostUsd)} hint={describeEstimate(plan)} />
            {plan.agents && !isSettlement && plan.variants.length === 0 && (
              <>
                <Field label="Model">
                  <ModelPicker
                    value={plan.agents.model}
                    onValueChange={(model) => choose({ model: model ?? undefined })}
                  />
                </Field>
                <Field label="Runtime">
                  <RuntimeSelect
                    value={choices.runtime ?? plan.runtime}
                    onValueChange={(runtime) => choose({ runtime })}
                  />
                </Field>
              </>
            )}
          </PlanFields>
        </>
      )}
    </PlanForm>
  );
}

function describeEstimate({ estimatedCostUsd, agents }: MeasurementPlan): string {
  if (estimatedCostUsd !== null) return `Estimated cost: ${formatUsd(estimatedCostUsd)}, from earlier runs.`;
  return agents ? "No history to estimate the cost from." : "Only what its commands report counts as cost.";
}
