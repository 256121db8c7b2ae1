import type { Json, JsonSchema } from "@/server/core/json";

// What a script asks for besides agents. Every sandbox thread loads this file, so it imports only types.

export const STEP_KINDS = ["shell", "glob", "ask"] as const;
export type StepKind = (typeof STEP_KINDS)[number];

interface StepPlace {
  label?: string;
  /** The group it shows under, with a child workflow's name in front. */
  phase: string;
  /** The name of the child workflow that makes the call. */
  child?: string;
}

export interface ShellRequest extends StepPlace {
  kind: "shell";
  /** Text for a shell, or a program and its arguments. */
  command: string | string[];
  worktree?: string;
  timeoutMs?: number;
}

export interface GlobRequest extends StepPlace {
  kind: "glob";
  patterns: string[];
}

export type Choice = string | number | boolean;

export interface AskRequest extends StepPlace {
  kind: "ask";
  question: string;
  choices?: Choice[];
  schema?: JsonSchema;
  default?: Json;
  timeoutMs?: number;
}

export type StepRequest = ShellRequest | GlobRequest | AskRequest;

export type ShellResult = { exitCode: number; stdout: string; stderr: string; timedOut?: true };

/** What the call gives, or why it rejects. */
export type StepOutcome = { value: Json } | { error: string };

/** "waiting" is an open question. A command that exits with an error is "done": only a call that rejects has "failed". */
export type StepStatus = "queued" | "running" | "waiting" | "done" | "failed" | "cancelled";

export const OPEN_STEP_STATUSES: StepStatus[] = ["queued", "running", "waiting"];

/** The command, the patterns or the question, as a person reads them. */
export function describeStep(request: StepRequest): string {
  if (request.kind === "glob") return request.patterns.join(", ");
  if (request.kind === "ask") return request.question;
  const { command } = request;
  const quote = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return typeof command === "string" ? command : command.map(quote).join(" ");
}

/** What replay matches on. As with agents, the phase and the limits are left out. Stored runs depend on it. */
export function stepIdentity(request: StepRequest): unknown[] {
  const { kind, label, child } = request;
  if (kind === "glob") return [kind, label, child, request.patterns];
  if (kind === "shell") return [kind, label, child, request.command, request.worktree];
  return [kind, label, child, request.question, request.choices, request.schema];
}
