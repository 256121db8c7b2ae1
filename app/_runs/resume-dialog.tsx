"use client";

import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Disclosure } from "@/app/_ui/disclosure";
import { QueryState } from "@/app/_ui/query-state";
import { AgentCapField, CostCapField, readCaps } from "@/app/_work/cap-fields";
import { type PlanChanges, usePlanChanges, usePlanQuery } from "@/app/_work/use-plan";
import { Warnings } from "@/app/_work/work-notices";
import { describeResume } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { PhaseModels } from "./plan-phases";
import { QuotaWaitField } from "./quota-wait-field";

export function ResumeDialog({ run, size }: { run: RunSummary; size: ButtonProps["size"] }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <Dialog
      title={`Resume ${run.workflow}`}
      description={`Attempt ${run.attempt + 1} ${describeResume(run.agents)}.`}
      className="top-[6dvh] max-h-[88dvh] max-w-xl"
      trigger={
        <Button size={size} variant="primary" icon={Play}>
          Resume
        </Button>
      }
      open={isOpen}
      onOpenChange={setIsOpen}
    >
      <ResumeForm run={run} onResumed={() => setIsOpen(false)} />
    </Dialog>
  );
}

function ResumeForm({ run, onResumed }: { run: RunSummary; onResumed: () => void }): ReactNode {
  const resume = useMutation(
    useTRPC().runs.resume.mutationOptions({ meta: { showsOwnError: true }, onSuccess: onResumed }),
  );
  const changes = usePlanChanges(`${run.id}:${run.attempt}`);
  const { model, phaseModels, waitForQuotaMs } = changes.choices;
  const { caps, pausedFor } = run;
  const plan = usePlanQuery("run", run.id, changes.choices).data;
  const needsTeammate = plan?.needsSecondApprover && !run.dryRun;
  function submit(fields: Partial<Record<string, string>>): void {
    const chosen = readCaps(fields);
    const hasNewCaps = chosen.maxAgents !== caps.maxAgents || chosen.maxCostUsd !== caps.maxCostUsd;
    resume.mutate({ id: run.id, options: { model, phaseModels, waitForQuotaMs, ...(hasNewCaps && chosen) } });
  }
  // Resuming at the cap that paused it would only pause it again.
  const leastAgents = pausedFor === "agent-cap" ? caps.agentsStarted + 1 : undefined;
  const leastUsd = pausedFor === "cost-cap" ? Math.floor(caps.spentUsd * 100 + 1) / 100 : undefined;
  const isAtCap = leastAgents !== undefined || leastUsd !== undefined;
  const mayBeTheModel = run.agents.failed > 0 || (pausedFor !== null && !isAtCap);
  return (
    <DialogForm mutation={resume} submitLabel="Resume" onSubmit={submit}>
      {needsTeammate && (
        <Callout tone={isAtCap ? "warning" : "info"}>
          You proposed this run, so only a teammate can raise its caps or change its models.{" "}
          {isAtCap ? "Ask one to resume it." : "You can resume it as it was approved."}
        </Callout>
      )}
      <div className="grid grid-cols-2 items-start gap-3">
        <AgentCapField
          {...changes.capField("maxAgents", caps.maxAgents)}
          min={leastAgents}
          hint={`${count(caps.agentsStarted, "agent")} started so far${leastAgents ? ". Raise it to go on." : ""}`}
        />
        <CostCapField
          {...changes.capField("maxCostUsd", caps.maxCostUsd)}
          min={leastUsd}
          hint={`${formatUsd(caps.spentUsd)} spent so far${leastUsd ? ". Raise it to go on." : ""}`}
        />
      </div>
      {plan && !run.dryRun && <QuotaWaitField plannedMs={plan.waitForQuotaMs} changes={changes} />}
      <Disclosure summary="Models" defaultOpen={mayBeTheModel || (model ?? phaseModels) !== undefined}>
        <ResumeModels runId={run.id} changes={changes} />
      </Disclosure>
    </DialogForm>
  );
}

function ResumeModels({
  runId,
  changes: { choices, choose },
}: {
  runId: string;
  changes: PlanChanges;
}): ReactNode {
  return (
    <QueryState query={usePlanQuery("run", runId, choices)}>
      {(plan) => (
        <div className="space-y-2">
          <p className="text-fg-subtle">
            Another model serves the agents that have yet to answer. Answers are kept.
          </p>
          <div className="@container rounded-md border py-1">
            <PhaseModels plan={plan} choices={choices} onChange={choose} />
          </div>
          {(choices.model ?? choices.phaseModels) && <Warnings warnings={plan.warnings} />}
        </div>
      )}
    </QueryState>
  );
}
