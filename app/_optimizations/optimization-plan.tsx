"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { PlanForm, PlanHeader } from "@/app/_measurements/plan-form";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { Fact, Facts } from "@/app/_ui/facts";
import { Field } from "@/app/_ui/field";
import { LongText } from "@/app/_ui/long-text";
import { ModelPicker } from "@/app/_ui/model-picker";
import { QueryState } from "@/app/_ui/query-state";
import { formatUsd } from "@/server/core/text/format";
import { FIX_PHASE } from "@/server/core/optimizations/optimization-options";
import { describeAim, describeRules } from "@/server/core/optimizations/optimization-text";
import type { OptimizationPlan, OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import type { RuntimeName } from "@/server/core/project-settings";
import { count } from "@/server/core/text/text";
import { OptimizationBadges } from "./optimization-status";

/** An optimization that awaits approval, with the most that it may spend and the button that starts it. */
export function OptimizationPlanCard({ optimization }: { optimization: OptimizationSummary }): ReactNode {
  const { id } = optimization;
  const trpc = useTRPC();
  const [model, setModel] = useState<string>();
  const [runtime, setRuntime] = useState<RuntimeName>();
  const [phaseModels, setPhaseModels] = useState<Record<string, string>>();
  const query = useQuery(
    trpc.optimizations.plan.queryOptions(
      { id, options: { model, runtime, phaseModels } },
      { placeholderData: keepPreviousData },
    ),
  );
  const approve = useMutation(trpc.optimizations.approve.mutationOptions());
  const decline = useMutation(trpc.optimizations.decline.mutationOptions());
  return (
    <Card role="group" aria-label="Optimization plan">
      <QueryState query={query}>
        {(plan) => (
          <PlanForm
            plan={plan}
            head={<Head optimization={optimization} plan={plan} />}
            capHint={describeCap(plan)}
            approve={{
              label: "Start optimizing",
              icon: Wrench,
              isPending: approve.isPending,
              onApprove: (maxCostUsd) =>
                approve.mutate({ id, options: { model, runtime, phaseModels, maxCostUsd } }),
            }}
            decline={{ isPending: decline.isPending, onDecline: () => decline.mutate({ id }) }}
          >
            {plan.fixer && (
              <Field label="The fixer's model">
                <ModelPicker
                  value={plan.fixer.model}
                  onValueChange={(next) =>
                    setPhaseModels(next ? { ...plan.phaseModels, [FIX_PHASE]: next } : undefined)
                  }
                />
              </Field>
            )}
            {plan.agents && (
              <Field label="The trials' model">
                <ModelPicker
                  value={plan.agents.model}
                  onValueChange={(next) => setModel(next ?? undefined)}
                />
              </Field>
            )}
            {(plan.fixer ?? plan.agents) && (
              <Field label="Runtime">
                <RuntimeSelect value={runtime ?? plan.runtime} onValueChange={setRuntime} />
              </Field>
            )}
          </PlanForm>
        )}
      </QueryState>
    </Card>
  );
}

interface PlanProps {
  optimization: OptimizationSummary;
  plan: OptimizationPlan;
}

function Head({ optimization, plan }: PlanProps): ReactNode {
  return (
    <>
      <PlanHeader
        title={`Optimize ${optimization.workflow}`}
        badges={<OptimizationBadges optimization={optimization} />}
        proposal={optimization}
      >
        {describeAim(optimization.options)}. It runs the workflow{" "}
        <strong className="font-semibold">at most {count(plan.mostTrials, "time")}</strong>, and ends as soon
        as it can.
      </PlanHeader>
      {plan.fixer && (
        <div className="border-t p-4">
          <LoopFacts optimization={optimization} plan={plan} />
        </div>
      )}
    </>
  );
}

function LoopFacts({ optimization, plan }: PlanProps): ReactNode {
  const { fixer, protectedFiles, copiedFiles } = plan;
  return (
    <Facts>
      <Fact label="Rounds">{describeRules(optimization.options)}</Fact>
      {fixer && (
        <Fact label="Fixer">
          An agent with <Code>{fixer.access}</Code> access to a worktree. Your files change only if you adopt
          its fixes.
        </Fact>
      )}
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

function describeCap({ estimatedCostUsd }: OptimizationPlan): string {
  const estimate =
    estimatedCostUsd === null ? "" : ` All of its trials would cost about ${formatUsd(estimatedCostUsd)}.`;
  return `For trials and fixers together.${estimate}`;
}
