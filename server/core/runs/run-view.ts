import type { FailureCause, PauseCause } from "@/server/core/agents/agent-outcome";
import type { Category } from "@/server/core/categories/category";
import type { FindingCounts } from "@/server/core/findings/finding";
import type { Json } from "@/server/core/json";
import type { PinnedRef } from "./pinned-ref";
import type { PossiblyBilled } from "./possibly-billed";
import type { QuotaWaitView } from "./quota-wait";
import type { CallStatus, RunStatus, Tally } from "./run-status";
import type { LogLevel, ScriptProblem } from "./script-protocol";
import type { Question, StepSummary } from "./step-view";
import type { Tokens, Usage } from "@/server/core/agents/usage";

// What the CLI, the API and the pages are told about runs. Times are ISO 8601 text.

export interface RunSummary {
  id: string;
  url: string;
  workflow: string;
  status: RunStatus;
  reason: string | null;
  error: ScriptProblem | null;
  agents: Tally;
  usage: Usage;
  /** Null unless its result is a list of findings. */
  findings: FindingCounts | null;
  /** What the answers that it took from other runs once cost. Null when that is unknown. */
  savedUsd: number | null;
  /** The run that it was told to take answers from. */
  from: string | null;
  possiblyBilled: PossiblyBilled | null;
  dryRun: boolean;
  attempt: number;
  /** Rises with every change. */
  revision: number;
  projectId: string;
  versionId: string;
  sessionId: string | null;
  parentId: string | null;
  /** If it has a checkout of its own, where the edits in it went. */
  branch: string | null;
  /** What it was told to work on, in place of the project's own checkout. */
  ref: PinnedRef | null;
  /** The commit that its plan pinned. Null without git. */
  commit: string | null;
  phase: string | null;
  /** "answer" is a run that waits only for a person, and goes on by itself. */
  pausedFor: PauseCause | "answer" | null;
  quotaWait: QuotaWaitView | null;
  /** `spentUsd` counts priced models only, and both counts span all attempts. */
  caps: { maxAgents: number; agentsStarted: number; maxCostUsd: number | null; spentUsd: number };
  proposedBy: string;
  decidedBy: string | null;
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
  deletedAt: string | null;
}

export interface RunDetail extends RunSummary {
  /** Set while it should be working and no worker has it. */
  missingWorker: string | null;
  warnings: string[];
  /** Those that wait for a person now. */
  questions: Question[];
  /** The first of this attempt's failed agents. */
  failures: { id: string; label: string; cause: FailureCause | null; message: string }[];
  /** The first of the answers that fitted their schema only after a repair. */
  repairs: { id: string; label: string; tries: number }[];
  branches: string[];
  history: { attempt: number; status: RunStatus; reason: string | null; by: string | null; at: string }[];
}

export interface RunWithResult extends RunDetail {
  /** In the order of their first agents. */
  phases: { title: string; agents: number; tokens: Tokens }[];
  result: Json;
}

/** An agent call without its prompt, answer or conversation. */
export interface CallSummary {
  id: string;
  position: number;
  label: string;
  phase: string;
  status: CallStatus;
  model: string | null;
  isReused: boolean;
  /** Where an answer taken from another run was first given, and what it cost there. */
  origin: { runId: string; callId: string; costUsd: number | null } | null;
  /** In a run that reuses answers, why this agent was asked. */
  whyRan: string | null;
  cause: FailureCause | null;
  category: Category | null;
  error: string | null;
  tries: number;
  waitingFor: string | null;
  waitingUntil: string | null;
  waitedMs: number;
  branch: string | null;
  turns: number;
  usage: Usage;
  queuedAt: string;
  startedAt: string | null;
  lastActivityAt: string | null;
  endedAt: string | null;
}

export interface LogEntry {
  position: number;
  attempt: number;
  level: LogLevel;
  text: string;
  at: string;
}

/** What changed after some revision. A reader that applies these in order has the whole run. */
export interface RunChanges {
  run: RunSummary;
  missingWorker: string | null;
  calls: CallSummary[];
  steps: StepSummary[];
  log: LogEntry[];
}
