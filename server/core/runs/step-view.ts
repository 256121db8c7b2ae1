import type { Json, JsonSchema } from "@/server/core/json";
import { count } from "@/server/core/text/text";
import type { Choice, StepKind, StepRequest, StepStatus } from "./steps";

/** A step without its request or its value. */
export interface StepSummary {
  id: string;
  kind: StepKind;
  position: number;
  label: string;
  phase: string;
  status: StepStatus;
  exitCode: number | null;
  /** One line on how it ended, such as "Exit code 1" or "12 files". */
  outcome: string | null;
  /** How often a crash or a Stop cut its command off, so that it was started again. */
  restarts: number;
  answeredBy: string | null;
  /** The run whose value it took. */
  originRunId: string | null;
  queuedAt: string;
  startedAt: string | null;
  endedAt: string | null;
}

export interface StepDetail extends StepSummary {
  request: StepRequest;
  /** What the script got. Null until then. */
  value: Json;
  /** The end of what a running command has printed. */
  outputTail: string | null;
}

/** An `ask()` that waits for a person. */
export interface Question {
  id: string;
  question: string;
  choices: Choice[] | null;
  schema: JsonSchema | null;
  /** Absent when the script gave none. */
  default?: Json;
  askedAt: string;
  /** When it takes its default, or null if it waits for ever. */
  dueAt: string | null;
  run: { id: string; workflow: string };
  /** Why this reader cannot answer it, or null if they can. */
  refusal: string | null;
}

/** What a plan says of one kind of step. */
export interface PlannedSteps {
  kind: StepKind;
  /** How many a dry run makes. It is 0 when only real answers lead to one. */
  calls: number;
  /** The first few that differ. */
  examples: string[];
}

export const RESTART_NOTE = "It was cut off before it ended, so it was run again from the start.";

export function describePlannedSteps({ kind, calls }: PlannedSteps): string {
  const inDryRun = (noun: string): string =>
    calls === 0 ? "a dry run reaches none" : `${count(calls, noun)} in a dry run`;
  switch (kind) {
    case "shell":
      return `The script runs commands of its own, with the agents' sandbox and environment (${inDryRun("command")}).`;
    case "glob":
      return `The script lists the project's files (${inDryRun("listing")}).`;
    case "ask":
      return `The script may wait for a person's answer (${inDryRun("question")}).`;
  }
}

/** What the plan of a measurement says of them. */
export function describeTrialSteps(steps: PlannedSteps): string[] {
  if (steps.kind === "ask") return ["The script has questions, which take their defaults in a trial."];
  return steps.kind === "shell" ? [describePlannedSteps(steps)] : [];
}

/** An answer or a choice as a person would type it. */
export function showAnswer(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
