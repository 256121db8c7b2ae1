"use client";

import Link from "next/link";
import { type ReactNode, useState } from "react";
import { Dialog } from "@/app/_ui/dialog";
import { Disclosure } from "@/app/_ui/disclosure";
import { formatTokens, formatUsd } from "@/server/core/text/format";
import { describeTally, isLive } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { AgentInspector } from "./agent-inspector";
import { StepIcon } from "./agent-tree-rows";
import { CallStateIcon, stateOf } from "./call-status";
import { describeProgress, groupByPhase, type Phase } from "./phases";
import { RunPlanCard } from "./run-plan";
import { RunControls } from "./run-controls";
import { Elapsed, TallyBar, totalTokens } from "./run-figures";
import { RunNotice } from "./run-notice";
import { StatusBadge } from "@/app/_work/status-badge";
import { isStepId, withSteps } from "./step-rows";
import { useFollowRetry } from "./use-follow-retry";
import { type LiveRun, useLiveRun } from "./use-live-run";
import { WorkCard, WorkHeading } from "@/app/_work/work-card";

const AGENTS_PER_PHASE = 12;
const LISTED_PHASES = 20;

export function RunCard({ id }: { id: string }): ReactNode {
  const query = useLiveRun(id);
  return (
    <WorkCard
      kind="run"
      id={id}
      live={query}
      plan={({ run }) => <RunPlanCard run={run} />}
      controls={({ run }) => <RunControls run={run} size="sm" />}
    >
      {(live) => <Progress live={live} isStale={query.isStale} />}
    </WorkCard>
  );
}

function Progress({ live, isStale }: { live: LiveRun; isStale: boolean }): ReactNode {
  const { run, calls, steps } = live;
  const [callId, setCallId] = useState<string | null>(null);
  useFollowRetry(live, callId, setCallId);
  return (
    <>
      <WorkHeading title={run.workflow}>
        <StatusBadge status={run.status} dryRun={run.dryRun} />
      </WorkHeading>
      {run.startedAt !== null && (
        <div className="space-y-1.5">
          <TallyBar tally={run.agents} />
          <p className="text-fg-muted tabular-nums">
            {describeTally(run.agents)} · cost {formatUsd(run.usage.costUsd)} · <Elapsed {...run} />
            {run.decidedBy && ` · approved by ${run.decidedBy}`}
          </p>
        </div>
      )}
      {run.deletedAt === null ? (
        <RunNotice live={live} isStale={isStale} />
      ) : (
        <p className="text-fg-muted">This run was deleted.</p>
      )}
      <div className="empty:hidden">
        {groupByPhase(withSteps(calls, steps))
          .slice(0, LISTED_PHASES)
          .map((phase) => (
            <PhaseAgents key={phase.title} phase={phase} live={live} onOpen={setCallId} />
          ))}
      </div>
      <Dialog
        title={isStepId(callId ?? "") ? "Step" : "Agent"}
        className="max-w-2xl"
        open={callId !== null}
        onOpenChange={() => setCallId(null)}
      >
        {callId !== null && <AgentInspector callId={callId} />}
      </Dialog>
    </>
  );
}

function PhaseAgents(props: { phase: Phase; live: LiveRun; onOpen: (callId: string) => void }): ReactNode {
  const {
    phase,
    live: { run },
    onOpen,
  } = props;
  // In a long phase, the agents that are working or have failed take the places first.
  const pressing = phase.calls.filter(({ status }) => status === "running" || status === "failed");
  const shown = [...new Set([...pressing, ...phase.calls])]
    .slice(0, AGENTS_PER_PHASE)
    .sort((a, b) => a.position - b.position);
  const summary = (
    <>
      <CallStateIcon state={phase.state} />
      <span className="flex-1 one-line font-medium text-fg">{phase.title}</span>
      <span className="text-xs tabular-nums">{describeProgress(phase)}</span>
    </>
  );
  return (
    <Disclosure summary={summary} defaultOpen={isLive(run.status) || phase.tally.failed > 0}>
      <ul className="-mt-1 pl-4">
        {shown.map((call) => (
          <li key={call.id}>
            <button
              type="button"
              className="flex min-h-7 w-full items-center gap-1.5 rounded px-1 text-left hover:bg-muted"
              onClick={() => onOpen(call.id)}
            >
              <CallStateIcon state={stateOf(call)} />
              <StepIcon call={call} />
              <span className="flex-1 one-line">{call.label}</span>
              {call.model && (
                <span className="max-w-1/2 one-line text-xs text-fg-subtle">
                  {call.model} · {formatTokens(totalTokens(call.usage))} tokens
                </span>
              )}
            </button>
          </li>
        ))}
      </ul>
      {phase.calls.length > shown.length && (
        <Link href={`/runs/${run.id}?tab=agents`} prefetch={false} className="link ml-5 text-xs">
          {count(
            phase.calls.length - shown.length,
            phase.calls.length > phase.tally.total ? "more row" : "more agent",
          )}
        </Link>
      )}
    </Disclosure>
  );
}
