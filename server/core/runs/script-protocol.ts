import type { z } from "zod";
import type { Json } from "@/server/core/json";
import type { agentRequestSchema, scriptProblemSchema } from "./script-schemas";
import type { PlannedSteps } from "./step-view";
import type { StepKind, StepRequest } from "./steps";

export interface ScriptPhase {
  title: string;
  detail?: string;
  /** A caption; it selects nothing. */
  model?: string;
}

export interface ScriptMeta {
  name: string;
  description: string;
  whenToUse?: string;
  phases: ScriptPhase[];
}

export type ScriptProblem = z.infer<typeof scriptProblemSchema>;

export type WorkflowRef = { name: string } | { scriptPath: string };

/** Where in `source` a value is thrown, rejected with, or returned as the script's result. */
export interface LineMark {
  start: number;
  end: number;
  isResult: boolean;
}

/** A script that has passed every load check. Plain data, so it can cross to a thread. */
export interface Script {
  /** With line endings and the byte order mark normalized. */
  source: string;
  hash: string;
  /** Where the body starts in `source`: just after the `meta` statement. */
  bodyOffset: number;
  meta: ScriptMeta;
  style: "openchamber" | "claude-code";
  warnings: ScriptProblem[];
  marks: LineMark[];
  /** The workflows that it calls by a literal name or path. */
  children: WorkflowRef[];
  /** Those of `shell`, `glob` and `ask` that it names without declaring them. */
  steps: StepKind[];
}

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** The group of calls that name no phase. */
export const DEFAULT_PHASE = "Agents";

export type AgentRequest = z.infer<typeof agentRequestSchema>;

export type LogLevel = "info" | "warning" | "error";

/** What a script does. Those with a `ticket` wait until the host releases that ticket. */
export type ScriptEffect =
  | { type: "agent"; ticket: number; request: AgentRequest }
  | { type: "step"; ticket: number; request: StepRequest }
  | { type: "timer"; ticket: number; delayMs: number }
  | { type: "child"; ticket: number; ref: WorkflowRef }
  | { type: "clear-timer"; ticket: number }
  | { type: "phase"; title: string }
  | { type: "log"; level: LogLevel; text: string };

export type Release =
  | { type: "answer"; answerJson: string }
  /** The agent failed, and the script gets `null`. */
  | { type: "no-answer" }
  /** A step rejects. */
  | { type: "error"; message: string }
  | { type: "timer" }
  | { type: "child"; script: Script }
  | { type: "child-error"; message: string };

export type ScriptEnding =
  { type: "returned"; resultJson: string } | { type: "failed"; error: ScriptProblem };

/** All that a script did before it next had to wait. */
export interface ScriptStep {
  effects: ScriptEffect[];
  ending: ScriptEnding | null;
  /** How long the script computed. It differs between passes, so nothing that is replayed may depend on it. */
  busyMs?: number;
}

export interface ScriptInput {
  script: Script;
  /** Undefined when the run has no input. */
  args: Json | undefined;
  /** `budget.total`, in output tokens. */
  tokenBudget: number | null;
}

/**
 * A script in its sandbox. It moves only when asked, one release at a time, so the order of releases decides
 * all that it does. That is what makes replay exact. Faults of the script or the sandbox come back as an ending.
 */
export interface ScriptExecution {
  start(): Promise<ScriptStep>;
  /** `spentTokens` is what `budget.spent()` reads from now on. */
  release(ticket: number, release: Release, spentTokens: number): Promise<ScriptStep>;
  close(): Promise<void>;
}

/** The agents that a dry run started under one phase. */
export interface PreviewGroup {
  phase: string;
  agents: number;
  models: string[];
  profiles: string[];
  /** Whether any of them asks for a worktree. */
  isolated: boolean;
  someNameNoModel: boolean;
}

export interface ScriptPreview {
  groups: PreviewGroup[];
  steps: PlannedSteps[];
  /** False when the script failed or was cut short, so that the counts are a lower bound. */
  isComplete: boolean;
  error: ScriptProblem | null;
}
