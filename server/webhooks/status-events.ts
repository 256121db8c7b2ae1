import { fromStored, type Json } from "@/server/core/json";
import { describeRate } from "@/server/core/measurements/measurement-text";
import type { Figures } from "@/server/core/measurements/measurement-view";
import { describeTally, isLive, type RunStatus } from "@/server/core/runs/run-status";
import type { WebhookTopic } from "@/server/core/webhook-view";
import type { MeasurementRow } from "@/server/measurements/find-measurement";
import { type OptimizationRow, optionsOf } from "@/server/optimizations/find-optimization";
import type { Rows, Tx } from "@/server/platform/database";
import type { RunRow } from "@/server/runs/find-run";
import { queueEvent } from "./queue-event";

interface Work {
  id: string;
  projectId: string;
  workflow: string;
  status: RunStatus;
  reason: string | null;
  proposerName: string;
}

const WORDS: Partial<Record<RunStatus, string>> = {
  "awaiting-approval": "awaits approval",
  declined: "was declined",
  stopped: "was stopped",
  partial: "ended with failed agents",
};

/** A trial is no news of its own, and neither is a dry run. */
export async function queueRunEvent(tx: Tx, run: RunRow): Promise<void> {
  if (run.parentId !== null || run.dryRun) return;
  const { agentsTotal: total, agentsAnswered: answered, agentsFailed: failed, agentsReused: reused } = run;
  const agents = { total, answered, failed, reused };
  await queueStatusEvent(tx, "run", run, {
    summary: run.reason === null ? describeTally(agents) : null,
    data: { attempt: run.attempt, agents },
  });
}

export async function queueMeasurementEvent(tx: Tx, measurement: MeasurementRow): Promise<void> {
  if (measurement.parentId !== null) return;
  const figures = fromStored<Figures>(measurement.figuresJson);
  const { runs, passed, failed, unverified, successRate, categories } = figures;
  await queueStatusEvent(tx, "measurement", measurement, {
    summary: runs === 0 ? null : `Success rate: ${describeRate(figures)}.`,
    data: { runs, passed, failed, unverified, successRate, categories, scheduleId: measurement.scheduleId },
  });
}

export async function queueOptimizationEvent(tx: Tx, optimization: OptimizationRow): Promise<void> {
  const { outcome, branch } = optimization;
  const unproven = optionsOf(optimization).quick;
  await queueStatusEvent(tx, "optimization", optimization, {
    summary: outcome && `Outcome: ${outcome}${unproven ? ", unproven" : ""}.`,
    data: { outcome, branch, unproven },
  });
}

/** The command itself stays in the dashboard, since it may hold a secret. A chat's request has its person there. */
export async function queuePermissionEvent(tx: Tx, request: Rows.PermissionRequest): Promise<void> {
  const { jobId: id, agent, action } = request;
  const run = await tx.run.findUnique({ where: { id }, select: { projectId: true, workflow: true } });
  if (!run) return;
  await queueEvent(tx, { topic: "approvals", projectId: run.projectId }, () => ({
    type: "run.permission_needed",
    headline: `An agent of ${run.workflow} asks for permission`,
    detail: `${agent} wants to use ${action}. Without an answer it is denied.`,
    path: `/runs/${id}`,
    data: { id, workflow: run.workflow, agent, action, deadline: request.deadline.toISOString() },
  }));
}

/** Announces the status that `work` now has, unless it is at work. */
async function queueStatusEvent(
  tx: Tx,
  kind: "run" | "measurement" | "optimization",
  { id, projectId, workflow, status, reason, proposerName }: Work,
  { summary, data }: { summary: string | null; data: Record<string, Json> },
): Promise<void> {
  if (isLive(status)) return;
  const [topic, name] = classify(status);
  const lead = topic === "approvals" ? `Proposed by ${proposerName}.` : summary;
  await queueEvent(tx, { topic, projectId }, () => ({
    type: `${kind}.${name}`,
    headline: `The ${kind} of ${workflow} ${WORDS[status] ?? status}`,
    detail: [lead, reason].filter(Boolean).join(" ") || null,
    path: `/${kind}s/${id}`,
    data: { id, workflow, status, reason, proposedBy: proposerName, ...data },
  }));
}

function classify(status: RunStatus): [WebhookTopic, string] {
  if (status === "awaiting-approval") return ["approvals", "approval_needed"];
  return status === "paused" ? ["pauses", "paused"] : ["ends", "ended"];
}
