/** The fields that the API promises. Answers are the CLI's JSON, which holds more. */
import { z } from "zod";
import { CATEGORIES } from "@/server/core/categories/category";
import { FINDING_STATES, findingCountsSchema, reportedSchema } from "@/server/core/findings/finding";
import { figuresSchema, MEASUREMENT_STATUSES } from "@/server/core/measurements/measurement-view";
import { RUN_STATUSES } from "@/server/core/runs/run-status";
import { scriptProblemSchema } from "@/server/core/runs/script-schemas";
import { realRunsSchema } from "@/server/core/runs/real-runs";
import { budgetViewSchema } from "@/server/core/usage/budget-view";
import { usageRowSchema } from "@/server/core/usage/usage-view";

const time = z.iso.datetime();
const costUsd = z.number().nullable().describe("Null when it is unknown");

const work = {
  id: z.string(),
  url: z.string().describe("Its page in the dashboard"),
  projectId: z.string(),
  workflow: z.string(),
  reason: z.string().nullable().describe("Why it has this status"),
  proposedBy: z.string(),
  decidedBy: z.string().nullable(),
  createdAt: time,
  startedAt: time.nullable(),
  endedAt: time.nullable(),
};

const RunSummary = z.object({
  ...work,
  status: z.enum(RUN_STATUSES),
  error: scriptProblemSchema.nullable(),
  agents: z.object({ total: z.int(), answered: z.int(), failed: z.int(), reused: z.int() }),
  usage: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    cacheReadTokens: z.number(),
    cacheWriteTokens: z.number(),
    costUsd,
  }),
  findings: findingCountsSchema.nullable(),
  savedUsd: costUsd,
  dryRun: z.boolean(),
  pausedFor: z.string().nullable(),
});

const Run = RunSummary.extend({ result: z.unknown().describe("What the script returned, or null") });

const Agent = z.object({
  id: z.string(),
  label: z.string(),
  phase: z.string(),
  status: z.enum(["queued", "running", "answered", "failed", "cancelled"]),
  model: z.string().nullable(),
  reused: z.boolean(),
  answer: z.unknown(),
  branch: z.string().nullable(),
  error: z.string().nullable(),
});

const Finding = z.object({
  id: z.string().describe("Stays the same from run to run"),
  state: z.enum(FINDING_STATES),
  ...reportedSchema.omit({ other: true }).shape,
});

const Question = z.object({ id: z.string(), question: z.string() });

const MeasurementSummary = z.object({
  ...work,
  ...figuresSchema.shape,
  status: z.enum(MEASUREMENT_STATUSES),
  model: z.string().nullable(),
  gate: z.object({ minRate: z.number(), isMet: z.boolean().nullable() }).nullable(),
});

const Measurement = MeasurementSummary.extend({
  trials: z.array(
    z.object({
      index: z.int(),
      fixture: z.string().nullable(),
      task: z.enum(["completed", "failed"]).nullable(),
      verification: z.enum(["confirmed", "refuted", "error", "skipped"]).nullable(),
      outcome: z.enum(["passed", "failed", "unverified"]).nullable(),
      category: z.enum(CATEGORIES).nullable(),
      reason: z.string().nullable(),
      runId: z.string().nullable(),
    }),
  ),
});

const Project = z.object({ id: z.string(), slug: z.string(), name: z.string() });

const LeaderboardEntry = MeasurementSummary.extend({ rank: z.int(), project: Project });

const Refusal = z.object({
  error: z.object({ code: z.string(), message: z.string(), line: z.int().optional() }),
});

/** By the names that the OpenAPI document gives them. */
export const ANSWERS = {
  Run,
  RunSummary,
  Agent,
  Finding,
  Question,
  Measurement,
  MeasurementSummary,
  LeaderboardEntry,
  RealRuns: realRunsSchema,
  UsageRow: usageRowSchema,
  Budget: budgetViewSchema,
  Project,
  Refusal,
};
