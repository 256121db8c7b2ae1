"use client";

import { useMutation } from "@tanstack/react-query";
import { FlaskConical, History, Play } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { PlanFields, PlanForm, PlanSection } from "@/app/_work/plan-form";
import { usePlan } from "@/app/_work/use-plan";
import { formatUsd } from "@/server/core/text/format";
import type { RunSummary } from "@/server/core/runs/run-view";
import { describeExpectedReuse, type ExpectedReuse } from "@/server/core/runs/savings";
import { count } from "@/server/core/text/text";
import { AgentCapField, CostCapField } from "@/app/_work/cap-fields";
import { type Plan, PlanFacts, PlanScript } from "./plan-facts";
import { PlanPhases } from "./plan-phases";
import { PlanPlace } from "./place-fields";
import { QuotaWaitField } from "./quota-wait-field";

/** A run that awaits approval, with its choices and "Run workflow". */
export function RunPlanCard({ run }: { run: RunSummary }): ReactNode {
  const open = usePlan("run", run.id);
  return (
    <PlanForm
      open={open}
      title={run.workflow}
      proposal={run}
      summary={(plan) => plan.description}
      approveLabel={() => "Run workflow"}
      approveIcon={Play}
      otherAction={<DryRunButton id={run.id} />}
    >
      {(plan) => (
        <>
          {plan.reuse && (
            <PlanSection>
              <ExpectedSavings reuse={plan.reuse} from={run.from} />
            </PlanSection>
          )}
          <PlanFields className="block p-0">
            <PlanPhases plan={plan} choices={open.choices} onChange={open.choose} />
          </PlanFields>
          <PlanPlace projectId={run.projectId} plan={plan} changes={open} />
          <PlanFields className="grid-cols-2">
            <AgentCapField {...open.capField("maxAgents", plan.maxAgents)} hint={describeEstimate(plan)} />
            <CostCapField {...open.capField("maxCostUsd", plan.maxCostUsd)} hint={describeCostRange(plan)} />
            <QuotaWaitField plannedMs={plan.waitForQuotaMs} changes={open} />
          </PlanFields>
          <PlanSection>
            <PlanFacts run={run} plan={plan} />
            <PlanScript runId={run.id} diff={plan.diff} />
          </PlanSection>
        </>
      )}
    </PlanForm>
  );
}

function ExpectedSavings({ reuse, from }: { reuse: ExpectedReuse; from: string | null }): ReactNode {
  const link = from && (
    <Link href={`/runs/${from}`} prefetch={false} className="link">
      Open the earlier run
    </Link>
  );
  return (
    <Callout tone={reuse.answers > 0 ? "success" : "neutral"} icon={History} action={link}>
      {describeExpectedReuse(reuse)}
      {reuse.asked > 0 && " New answers may change the calls that follow."}
    </Callout>
  );
}

function DryRunButton({ id }: { id: string }): ReactNode {
  const router = useRouter();
  const dryRun = useMutation(
    useTRPC().runs.dryRun.mutationOptions({ onSuccess: (run) => router.push(`/runs/${run.id}`) }),
  );
  return (
    <Button
      variant="ghost"
      icon={FlaskConical}
      className="mr-auto"
      pending={dryRun.isPending || dryRun.isSuccess}
      onClick={() => dryRun.mutate({ id })}
    >
      Dry run
    </Button>
  );
}

function describeEstimate({ estimate, reuse }: Plan): string {
  return `A dry run starts ${estimate.isComplete ? "" : "at least "}${count(reuse?.asked ?? estimate.agents, "agent")}. Real answers can change that.`;
}

function describeCostRange({ costRange }: Plan): string {
  if (!costRange) return "No history to estimate the cost from.";
  const amounts = new Set([formatUsd(costRange.lowUsd), formatUsd(costRange.highUsd)]);
  return `${count(costRange.runs, "earlier run")} cost ${[...amounts].join(" to ")}.`;
}
