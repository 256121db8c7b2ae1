"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { FlaskConical, Play } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { SetUpLink } from "@/app/_runtimes/runtime-select";
import { Button, ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card, CardFooter } from "@/app/_ui/card";
import { Form } from "@/app/_ui/form";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { formatUsd } from "@/server/core/text/format";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { CapFields, readCaps } from "./cap-fields";
import { type Plan, PlanFacts, PlanScript } from "./plan-facts";
import { type PlanChoices, PlanPhases } from "./plan-phases";
import { RunStatusBadge } from "./run-status-badge";
import { useLiveRun } from "./use-live-run";

/** A plan with its choices and "Run workflow". Once it is decided, it says by whom. */
export function PlanCard({ runId }: { runId: string }): ReactNode {
  return (
    <Card role="group" aria-label="Plan">
      <QueryState query={useLiveRun(runId)}>
        {({ run }) =>
          run.status === "awaiting-approval" ? <OpenPlan run={run} /> : <DecidedPlan run={run} />
        }
      </QueryState>
    </Card>
  );
}

function DecidedPlan({ run }: { run: RunSummary }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2 p-4">
      <p className="min-w-0 flex-1 wrap-anywhere">
        {run.decidedBy ?? run.proposedBy} {run.status === "declined" ? "declined" : "approved"} {run.workflow}
        .
      </p>
      <RunStatusBadge status={run.status} dryRun={run.dryRun} />
      <ButtonLink size="sm" href={`/runs/${run.id}`}>
        Open run
      </ButtonLink>
    </div>
  );
}

function OpenPlan({ run }: { run: RunSummary }): ReactNode {
  const trpc = useTRPC();
  const [choices, setChoices] = useState<PlanChoices>({});
  const plan = useQuery(
    trpc.runs.plan.queryOptions({ id: run.id, options: choices }, { placeholderData: keepPreviousData }),
  );
  const approve = useMutation(trpc.runs.approve.mutationOptions());
  const canDecide = useHasRole("member");
  return (
    <QueryState query={plan}>
      {(plan) => (
        <Form
          className="gap-0"
          onSubmit={(fields) => approve.mutate({ id: run.id, options: { ...choices, ...readCaps(fields) } })}
        >
          {/* Enter in a field presses a form's first submit button, and no single key may spend money. */}
          <button type="submit" disabled hidden />
          <header className="space-y-1 p-4">
            <div className="flex flex-wrap items-center justify-between gap-2">
              <h2 className="text-base font-semibold wrap-anywhere">{run.workflow}</h2>
              <RunStatusBadge status={run.status} />
            </div>
            <p className="wrap-anywhere">{plan.description}</p>
            <p className="text-fg-subtle">
              Proposed by {run.proposedBy}, <RelativeTime time={run.createdAt} />
            </p>
          </header>
          <fieldset disabled={!canDecide} className="min-w-0 divide-y border-t">
            <PlanPhases plan={plan} choices={choices} onChange={setChoices} />
            <div className="p-4">
              <CapFields caps={plan} agentsHint={describeEstimate(plan)} costHint={describeCostRange(plan)} />
            </div>
          </fieldset>
          <div className="space-y-3 border-t p-4">
            <PlanFacts run={run} plan={plan} />
            <PlanScript runId={run.id} diff={plan.diff} />
            <PlanWarnings plan={plan} canDecide={canDecide} />
          </div>
          {canDecide && (
            <CardFooter>
              <OtherDecisions run={run} />
              <Button
                type="submit"
                variant="primary"
                icon={Play}
                className="max-sm:w-full"
                pending={approve.isPending}
                disabled={plan.blocker !== null || plan.needsSecondApprover}
              >
                Run workflow
              </Button>
            </CardFooter>
          )}
        </Form>
      )}
    </QueryState>
  );
}

function OtherDecisions({ run }: { run: RunSummary }): ReactNode {
  const trpc = useTRPC();
  const router = useRouter();
  const decline = useMutation(trpc.runs.decline.mutationOptions());
  const dryRun = useMutation(
    trpc.runs.dryRun.mutationOptions({ onSuccess: ({ id }) => router.push(`/runs/${id}`) }),
  );
  return (
    <>
      <Button
        variant="ghost"
        icon={FlaskConical}
        className="mr-auto"
        pending={dryRun.isPending}
        onClick={() => dryRun.mutate({ id: run.id })}
      >
        Dry run
      </Button>
      <Button pending={decline.isPending} onClick={() => decline.mutate({ id: run.id })}>
        Don&apos;t run
      </Button>
    </>
  );
}

function PlanWarnings({ plan, canDecide }: { plan: Plan; canDecide: boolean }): ReactNode {
  return (
    <>
      {plan.warnings.length > 0 && (
        <Callout tone="warning">
          <ul className="space-y-1">
            {plan.warnings.map((warning, index) => (
              <li key={index}>{warning}</li>
            ))}
          </ul>
        </Callout>
      )}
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

function describeEstimate({ estimate }: Plan): string {
  return `A dry run starts ${estimate.isComplete ? "" : "at least "}${count(estimate.agents, "agent")}. Real answers can change that.`;
}

function describeCostRange({ costRange }: Plan): string {
  if (!costRange) return "No history to estimate the cost from.";
  const amounts = new Set([formatUsd(costRange.lowUsd), formatUsd(costRange.highUsd)]);
  return `${count(costRange.runs, "earlier run")} cost ${[...amounts].join(" to ")}.`;
}
