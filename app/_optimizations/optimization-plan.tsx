"use client";

import { PiggyBank, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { TrialFacts } from "@/app/_measurements/plan-details";
import { CostCapField } from "@/app/_work/cap-fields";
import { PlanFields, PlanForm, PlanSection } from "@/app/_work/plan-form";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Code } from "@/app/_ui/code-block";
import { Fact, Facts } from "@/app/_ui/facts";
import { Field } from "@/app/_ui/field";
import { LongText } from "@/app/_ui/long-text";
import { ModelPicker } from "@/app/_ui/model-picker";
import { usePlan } from "@/app/_work/use-plan";
import { formatUsd } from "@/server/core/text/format";
import { FIX_PHASE, searchesModels } from "@/server/core/optimizations/optimization-options";
import {
  describeAim,
  describeHeldOut,
  describeRules,
  describeWrites,
} from "@/server/core/optimizations/optimization-text";
import type { OptimizationPlan, OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import { count } from "@/server/core/text/text";
import { describePricedModel, describeSpace } from "@/server/core/tuning/search-text";

/** An optimization that awaits approval, with the most that it may spend and the button that starts it. */
export function OptimizationPlanCard({ optimization }: { optimization: OptimizationSummary }): ReactNode {
  const open = usePlan("optimization", optimization.id);
  const { choices, choose } = open;
  const isSearch = searchesModels(optimization.options);
  return (
    <PlanForm
      open={open}
      title={`${isSearch ? "Find cheaper models for" : "Optimize"} ${optimization.workflow}`}
      proposal={optimization}
      summary={({ mostTrials }) => (
        <>
          {describeAim(optimization.options)}. It runs the workflow{" "}
          <strong className="font-semibold">at most {count(mostTrials, "time")}</strong>, and ends as soon as
          it can.
        </>
      )}
      approveLabel={() => (isSearch ? "Start searching" : "Start optimizing")}
      approveIcon={isSearch ? PiggyBank : Wrench}
    >
      {(plan) => (
        <>
          {plan.search && (
            <PlanSection>
              <Facts>
                <Fact label="Models">
                  {plan.search.models.map((model) => (
                    <p key={model.name}>{describePricedModel(model)}</p>
                  ))}
                </Fact>
                <Fact label="Search">{describeSpace(plan.search)}</Fact>
                <Fact label="Writes">{describeWrites(optimization.options)}</Fact>
              </Facts>
            </PlanSection>
          )}
          {plan.fixer && (
            <PlanSection>
              <LoopFacts optimization={optimization} plan={plan} />
            </PlanSection>
          )}
          <PlanSection>
            <TrialFacts plan={plan} />
          </PlanSection>
          <PlanFields>
            <CostCapField {...open.capField("maxCostUsd", plan.maxCostUsd)} hint={describeCap(plan)} />
            {plan.fixer && (
              <Field label="The fixer's model">
                <ModelPicker
                  value={plan.fixer.model}
                  onValueChange={(model) =>
                    choose({ phaseModels: model ? { ...plan.phaseModels, [FIX_PHASE]: model } : undefined })
                  }
                />
              </Field>
            )}
            {plan.agents && (
              <Field label={isSearch ? "The present model" : "The trials' model"}>
                <ModelPicker
                  value={plan.agents.model}
                  onValueChange={(model) => choose({ model: model ?? undefined })}
                />
              </Field>
            )}
            {(plan.fixer ?? plan.agents) && (
              <Field label="Runtime">
                <RuntimeSelect
                  value={choices.runtime ?? plan.runtime}
                  onValueChange={(runtime) => choose({ runtime })}
                />
              </Field>
            )}
          </PlanFields>
        </>
      )}
    </PlanForm>
  );
}

interface PlanProps {
  optimization: OptimizationSummary;
  plan: OptimizationPlan;
}

function LoopFacts({ optimization, plan }: PlanProps): ReactNode {
  const { fixer, protectedFiles, copiedFiles } = plan;
  const { mayEdit } = optimization.options;
  const heldOut = describeHeldOut(optimization);
  return (
    <Facts>
      <Fact label="Rounds">{describeRules(optimization.options)}</Fact>
      {fixer && (
        <Fact label="Fixer">
          An agent with <Code>{fixer.access}</Code> access to a worktree.
        </Fact>
      )}
      <Fact label="Writes">{describeWrites(optimization.options)}</Fact>
      {heldOut && <Fact label="Held out">{heldOut}</Fact>}
      {mayEdit.length > 0 && <Fact label="May edit">Only {mayEdit.join(", ")}</Fact>}
      <Fact label="Off limits">{["Criteria, fixtures, the verifier", ...protectedFiles].join(", ")}</Fact>
      {copiedFiles.length > 0 && <Fact label="Copied in">{copiedFiles.join(", ")}</Fact>}
      {plan.commands.map(({ title, text }) => (
        <Fact key={title} label={title}>
          <LongText text={text} format="code" />
        </Fact>
      ))}
    </Facts>
  );
}

function describeCap({ estimatedCostUsd, search, fixer }: OptimizationPlan): string {
  if (search) return "For all of its trials together.";
  const besides = fixer ? ", and the fixers' cost comes on top" : "";
  const estimate =
    estimatedCostUsd === null
      ? ""
      : ` All of its trials would cost about ${formatUsd(estimatedCostUsd)}${besides}.`;
  return `For trials and fixers together.${estimate}`;
}
