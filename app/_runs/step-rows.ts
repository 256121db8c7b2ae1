import { FolderSearch, type LucideIcon, MessageCircleQuestion, SquareTerminal } from "lucide-react";
import { unpackCall } from "@/server/core/runs/call-packing";
import type { CallStatus } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import type { StepSummary } from "@/server/core/runs/step-view";
import type { StepKind, StepStatus } from "@/server/core/runs/steps";

/** A row of a run's tree: an agent, or a step in an agent's shape, so that both share the phases and the waterfall. */
export type TreeCall = CallSummary & { step?: StepSummary };

export const STEP_LOOKS: Record<StepKind, { name: string; icon: LucideIcon }> = {
  shell: { name: "Command", icon: SquareTerminal },
  glob: { name: "File listing", icon: FolderSearch },
  ask: { name: "Question", icon: MessageCircleQuestion },
};

const CALL_STATUSES: Record<StepStatus, CallStatus> = {
  queued: "queued",
  running: "running",
  waiting: "running",
  done: "answered",
  failed: "failed",
  cancelled: "cancelled",
};

export function isStepId(id: string): boolean {
  return /^(step|question)_/.test(id);
}

export function stepRow(step: StepSummary): TreeCall {
  const { id, position, label, phase, queuedAt, startedAt, endedAt } = step;
  const call = unpackCall({
    ...{ id, position, label, phase, queuedAt, startedAt, endedAt },
    status: step.exitCode ? "failed" : CALL_STATUSES[step.status],
    isReused: step.originRunId !== null,
    waitingFor: step.status === "waiting" ? "an answer" : null,
  });
  return { ...call, step };
}

/** Agents and steps in the order that the script asked for them. */
export function withSteps(calls: CallSummary[], steps: StepSummary[]): TreeCall[] {
  if (steps.length === 0) return calls;
  return [...calls, ...steps.map(stepRow)]
    .sort((first, second) => Date.parse(first.queuedAt) - Date.parse(second.queuedAt))
    .map((call, position) => ({ ...call, position }));
}
