import type { Json } from "@/server/core/json";

/** Why an agent failed. The script gets `null`, and the run goes on. */
export const FAILURE_CAUSES = {
  schema: "The answer never fitted the schema",
  "empty-answer": "The model gave no answer",
  "leaked-call": "The model kept writing its tool calls as text",
  circling: "The agent went in circles",
  "cut-off": "The answer was cut off",
  refused: "The model refused",
  "context-length": "The conversation outgrew the model",
  "rate-limit": "The provider kept limiting requests",
  provider: "The provider failed",
  "idle-timeout": "The agent went silent",
  deadline: "The agent passed its deadline",
  "turn-limit": "The agent used up its turns",
  isolation: "Its worktree could not be set up",
  runtime: "The agent program failed",
  command: "The command failed",
  cancelled: "A person cancelled it",
} as const;
export type FailureCause = keyof typeof FAILURE_CAUSES;

/** Why no more model calls may start. The run pauses, and its unfinished calls stay pending. */
export type PauseCause =
  "agent-cap" | "cost-cap" | "daily-cap" | "monthly-cap" | "quota" | "auth" | "unknown-model" | "outage";

export interface Pause {
  cause: PauseCause;
  /** Names the cause and the fix. */
  message: string;
  /** When a spent quota renews, where its provider says so. */
  resetsAtMs?: number;
}

export type AgentOutcome =
  | { status: "answered"; answer: Json; tries: number }
  | { status: "failed"; cause: FailureCause; message: string; tries: number }
  /** Unfinished: it can be continued from its conversation. */
  | { status: "paused"; pause: Pause }
  /** The caller's signal ended it. */
  | { status: "aborted" };

export interface Wait {
  /** Completes "Waiting for …", as in "anthropic's rate limit". */
  reason: string;
  until: Date | null;
}
