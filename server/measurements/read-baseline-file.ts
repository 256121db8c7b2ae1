import { z } from "zod";
import { isRecord, parseJson } from "@/server/core/json";
import { CATEGORIES } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { type CountedTrial, figuresOf } from "@/server/core/measurements/measurement-figures";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import type { Figures, TrialOutcome } from "@/server/core/measurements/measurement-view";
import { normalizeFileText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import { readSnapshot } from "@/server/definitions/workflow-md/read-snapshot";

export interface ImportedTrial extends CountedTrial {
  outcome: TrialOutcome;
  task?: string | null;
  evidence: string | null;
}

export interface BaselineFile {
  /** The measurement that it was written from, if Muster wrote it. */
  id: string | null;
  workflow: string | null;
  measuredAt: Date | null;
  savedAt: Date | null;
  figures: Figures;
  trials: ImportedTrial[];
}

const NO_BASELINE =
  'It is JSON, but not a baseline. Give a baseline.json that "muster baseline save" wrote, or a workflow-optimizer snapshot.';

const figure = z.number().min(0).nullable().default(null);
const tally = z.int().min(0).max(MAX_RUNS);
const text = z.string().nullable().default(null);
const time = z.coerce.date().nullable().catch(null);

const jsonSchema = z.object({
  ...{ id: text, workflow: text, endedAt: time, baselineAt: time },
  ...{ passed: tally, failed: tally, unverified: tally.default(0) },
  ...{ avgTurns: figure, avgDurationMs: figure, avgCostUsd: figure, efficiency: figure },
  categories: z.partialRecord(z.enum(CATEGORIES), tally).default({}),
  trials: z
    .array(
      z.object({
        ...{
          fixture: text,
          evidence: text,
          score: figure.catch(null),
          durationMs: figure,
          turns: figure,
          efficiency: figure,
          costUsd: figure,
        },
        task: z.enum(["completed", "failed"]).nullish(),
        outcome: z.enum(["passed", "failed", "unverified"]),
        category: z.enum(CATEGORIES).nullable().default(null),
      }),
    )
    .max(MAX_RUNS)
    .default([]),
});

type Summary = Omit<z.infer<typeof jsonSchema>, "id" | "workflow" | "endedAt" | "baselineAt" | "trials">;

/** Reads a baseline.json, or a Markdown snapshot of workflow-optimizer. */
export function readBaselineFile(content: string): BaselineFile {
  const clean = normalizeFileText(content).trim();
  const file =
    clean.startsWith("{") || parseJson(clean) !== undefined ? readJson(clean) : readMarkdown(content);
  if (file.figures.runs > 0) return file;
  throw new MusterError("invalid-input", "It has no trials, so it cannot be a baseline.");
}

function readJson(content: string): BaselineFile {
  const json = parseJson(content);
  if (json === undefined)
    throw new MusterError("invalid-input", "It is not valid JSON. Save the baseline again.");
  if (!isRecord(json) || !("passed" in json && "failed" in json))
    throw new MusterError("invalid-input", NO_BASELINE);
  const { id, workflow, endedAt, baselineAt, trials, ...summary } = validate(jsonSchema, json);
  return {
    id,
    workflow,
    measuredAt: endedAt,
    savedAt: baselineAt,
    trials,
    figures: combine(summary, trials),
  };
}

function readMarkdown(content: string): BaselineFile {
  const snapshot = readSnapshot(content);
  const trials = snapshot.trials.map(({ passed, error, index, ...figures }): ImportedTrial => ({
    ...{ ...figures, fixture: null, efficiency: null, evidence: error },
    outcome: passed ? "passed" : "failed",
  }));
  const figures = combine({ ...snapshot, failed: snapshot.runs - snapshot.passed, unverified: 0 }, trials);
  const date = time.parse(snapshot.date);
  return { id: null, workflow: snapshot.workflow, measuredAt: date, savedAt: date, trials, figures };
}

/** Figures come from the trials where those give them, and otherwise from the summary. */
function combine(summary: Summary, trials: ImportedTrial[]): Figures {
  const unknown = {
    fixture: null,
    category: null,
    durationMs: null,
    turns: null,
    efficiency: null,
    costUsd: null,
  };
  const tallied = (["passed", "failed", "unverified"] as const).flatMap((outcome) =>
    Array.from({ length: summary[outcome] }, () => ({ ...unknown, outcome })),
  );
  const figures = figuresOf(trials.length > 0 ? trials : tallied);
  return {
    ...figures,
    avgTurns: figures.avgTurns ?? summary.avgTurns,
    avgDurationMs: figures.avgDurationMs ?? summary.avgDurationMs,
    avgCostUsd: figures.avgCostUsd ?? summary.avgCostUsd,
    efficiency: figures.efficiency ?? summary.efficiency,
    categories: Object.keys(figures.categories).length > 0 ? figures.categories : summary.categories,
  };
}
