import { count } from "@/server/core/text/text";

export const RUN_STATUSES = [
  "awaiting-approval",
  "declined",
  "running",
  "paused",
  "stopping",
  "stopped",
  "failed",
  "partial",
  "completed",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const NEXT_STATUSES: Record<RunStatus, RunStatus[]> = {
  "awaiting-approval": ["running", "declined"],
  declined: [],
  running: ["paused", "stopping", "stopped", "failed", "partial", "completed"],
  paused: ["running", "stopped"],
  stopping: ["stopped"],
  stopped: ["running"],
  failed: ["running"],
  partial: ["running"],
  completed: [],
};

function canBecome(from: RunStatus, to: RunStatus): boolean {
  return NEXT_STATUSES[from].includes(to);
}

/** A worker has, or should have, its hands on it. */
export function isLive(status: RunStatus): boolean {
  return status === "running" || status === "stopping";
}

export function canResume(status: RunStatus): boolean {
  return status !== "awaiting-approval" && canBecome(status, "running");
}

export function canStop(status: RunStatus): boolean {
  return canBecome(status, "stopped");
}

/** Nothing more happens to it, unless a person resumes it. */
export function hasEnded(status: RunStatus): boolean {
  return !isLive(status) && status !== "awaiting-approval" && status !== "paused";
}

export function describeStatus(status: RunStatus): string {
  return status.replace("-", " ");
}

/** "cancelled" is a call that was no longer needed. One that a person cancels has failed, with that cause. */
export type CallStatus = "queued" | "running" | "answered" | "failed" | "cancelled";

export const OPEN_CALL_STATUSES: CallStatus[] = ["queued", "running"];

export interface Tally {
  total: number;
  answered: number;
  failed: number;
  reused: number;
}

/** How a run ends when its script returns. */
export function judgeReturn({ total, failed }: Tally): { status: RunStatus; reason: string | null } {
  if (failed > 0) return { status: "partial", reason: `${failed} of ${count(total, "agent")} failed` };
  return { status: "completed", reason: total === 0 ? "The script started no agents" : null };
}

export function describeTally({ total, answered, failed, reused }: Tally): string {
  const parts = [`${answered} of ${count(total, "agent")} answered`];
  if (failed > 0) parts.push(`${failed} failed`);
  if (reused > 0) parts.push(`${reused} reused`);
  return parts.join(", ");
}

/** What Resume would do. The script may go on to ask for more agents than it has so far. */
export function describeResume({ total, answered }: Tally): string {
  const rest = total > answered ? `runs ${count(total - answered, "agent")}` : "runs only new agents";
  return `reuses ${count(answered, "answer")}, ${rest}`;
}
