import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Category, CustomRule } from "@/server/core/categories/category";
import type { JsonSchema } from "@/server/core/json";
import { storedObject, storedTexts } from "@/server/core/stored";

export interface ShellCommand {
  kind: "shell";
  command: string;
}

export interface AgentPrompt {
  kind: "agent";
  prompt: string;
  systemPrompt: string | null;
  /** In a Run Command, the name or path of the skill that the agent uses. */
  skill?: string;
}

export const httpRequestSchema = storedObject({
  kind: z.literal("http"),
  method: z.string(),
  url: z.string(),
  /** Names are in lower case. */
  headers: storedTexts,
  body: z.string().nullable(),
  /** Fetched with GET until the work is done. `/:id` stands for that field of the first response. */
  pollUrl: z.string().nullable(),
});
export type HttpRequest = z.infer<typeof httpRequestSchema>;

export interface SavedScript {
  kind: "script";
  /** A saved name or a path. */
  script: string;
  /** As `--args` takes them. When null, the fixture's values are passed as a JSON object. */
  args: string | null;
}

export type Command = ShellCommand | AgentPrompt;
/** `either` is a workflow if the project has one of that name, and otherwise a command. */
export type Requirement = Command | { kind: "workflow"; name: string } | { kind: "either"; text: string };
export type Subject = Command | HttpRequest | SavedScript;

const textPatternSchema = storedObject({
  text: z.string(),
  /** `either` holds when the text occurs as it is, or matches as a regular expression. */
  as: z.enum(["text", "regex", "either"]),
  flags: z.string(),
});
export type TextPattern = z.infer<typeof textPatternSchema>;

export type Stream = "output" | "stdout" | "stderr";

export type Check =
  | { kind: "exit-code" | "http-status"; ranges: [least: number, most: number][] }
  | { kind: "schema"; schema: JsonSchema }
  | { kind: "judge"; statement: string }
  | ({
      kind: "value";
      stream: Stream;
      /** A path into the JSON that the stream holds. */ field: string | null;
    } & ValueTest);

export type ValueTest =
  | { test: "empty" | "exists" }
  | { test: "contains" | "equals" | "starts" | "ends"; patterns: TextPattern[]; need: "all" | "any" };

export interface Criterion {
  line: number;
  /** As its author wrote it. */
  text: string;
  check: Check;
  negated: boolean;
}

export const fixtureSchema = storedObject({
  id: z.string(),
  values: storedTexts,
  successPattern: textPatternSchema.nullable(),
  /** What a judge decides for this case alone, besides the workflow's criteria. */
  statements: z.array(z.string()).optional(),
  /** For the judge only. */
  judgeNotes: z.string().optional(),
  /** The git revision whose files this case runs on. */
  atCommit: z.string().optional(),
  /** The input files of a skill's eval. */
  files: z.array(z.string()).optional(),
});
export type Fixture = z.infer<typeof fixtureSchema>;

export interface Constraints {
  timeoutMs: number | null;
  maxTurns: number | null;
  /** For one trial. */
  maxCostUsd: number | null;
  pollIntervalMs: number | null;
}

export interface MarkdownWorkflow {
  /** The title, as free text: make it safe before using it in a path. */
  name: string;
  /** The file without a byte order mark or carriage returns. */
  source: string;
  hash: string;
  subject: Subject;
  criteria: Criterion[];
  criteriaNeeded: "all" | "any";
  fixtures: Fixture[];
  constraints: Constraints;
  setup: Command | null;
  rebuild: Command | null;
  verify: Command | null;
  /** Runs after each trial, whatever its outcome. */
  cleanup: Command | null;
  requires: Requirement[];
  recovery: Partial<Record<Category, Command>>;
  rules: CustomRule[];
  /** What was read but has no effect, for the plan. */
  warnings: string[];
}

/** Fixtures are used in rotation. Trials count from 1. */
export function fixtureForTrial({ fixtures }: MarkdownWorkflow, trialIndex: number): Fixture | null {
  return fixtures[(trialIndex - 1) % fixtures.length] ?? null;
}

/** The parts that define success in which two versions differ. A fix must leave this empty. */
export function changedYardsticks(
  before: MarkdownWorkflow,
  after: MarkdownWorkflow,
): ("criteria" | "fixtures" | "verifier")[] {
  const [old, fresh] = [yardsticks(before), yardsticks(after)];
  return (["criteria", "fixtures", "verifier"] as const).filter(
    (part) => !isDeepStrictEqual(old[part], fresh[part]),
  );
}

function yardsticks({ criteria, criteriaNeeded, fixtures, verify }: MarkdownWorkflow) {
  const checks = new Set(criteria.map(({ check, negated }) => JSON.stringify([check, negated])));
  return { criteria: { checks, criteriaNeeded }, fixtures, verifier: verify };
}
