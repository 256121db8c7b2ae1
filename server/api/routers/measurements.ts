import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { withOptions, workProcedures } from "@/server/api/work-procedures";
import { CATEGORIES } from "@/server/core/categories/category";
import {
  MAX_RUNS,
  trialOptionsSchema,
  variantOptionsSchema,
} from "@/server/core/measurements/measurement-options";
import { revisionSchema } from "@/server/core/runs/pinned-ref";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { addExample, EXAMPLE_NAMES } from "@/server/measurements/add-example";
import { askModelForCategories, correctCategory, verifyAgain } from "@/server/measurements/amend-trials";
import {
  findLatestCompleted,
  listBaselines,
  loadBaseline,
  nameOfWorkflow,
  saveBaseline,
} from "@/server/measurements/baselines";
import { categorizeRun } from "@/server/measurements/categorize-run";
import { compareMeasurements } from "@/server/measurements/compare-measurements";
import { compareRevisions } from "@/server/measurements/compare-revisions";
import { comparisonCsv, comparisonMarkdown, trialsCsv } from "@/server/measurements/export-measurement";
import { importBaseline, MAX_BASELINE_BYTES } from "@/server/measurements/import-baseline";
import { readLeaderboard } from "@/server/measurements/leaderboard";
import { measurementWork } from "@/server/measurements/measurement-work";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import {
  listMeasurements,
  measurementFilterSchema,
  readFailures,
  readMeasurement,
  watchMeasurement,
} from "@/server/measurements/read-measurement";
import { previewMeasurement, readMeasurementPlan } from "@/server/measurements/read-plan";
import { readTrialOutput, reviewSchema, reviewVerdict } from "@/server/measurements/review-verdict";
import { caseOptionsSchema, saveCase } from "@/server/measurements/save-case";
import { settleComparison } from "@/server/measurements/settle-comparison";
import { listWorkflowFiles, measuredSourceSchema } from "@/server/definitions/workflows/workflow-files";
import { parseArgs } from "@/server/definitions/scripts/args";
import { findArtifact } from "@/server/measurements/artifacts";

const inProject = z.object({ projectId: idSchema });
const workflowKey = inProject.extend({
  workflow: z.string().regex(/^[^\0]{1,500}$/, "Give a workflow's name."),
});
const source = inProject.extend({ workflow: measuredSourceSchema });
const pair = z.object({ beforeId: idSchema, afterId: idSchema });
const compared = z.union([pair, workflowKey]);

const proposal = inProject.extend({
  workflow: z.union([z.object({ all: z.literal(true) }), measuredSourceSchema]),
  ...trialOptionsSchema.shape,
  ...variantOptionsSchema.shape,
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
  options: runOptionsSchema.optional(),
  approve: z.boolean().optional(),
});

const settlement = pair.extend({
  parallel: z.number().optional(),
  spacingMs: z.number().optional(),
  maxCostUsd: runOptionsSchema.shape.maxCostUsd,
  approve: z.boolean().optional(),
});

const commits = proposal.omit({ runs: true, minRate: true, models: true, runtimes: true }).extend({
  workflow: z.string().regex(/^[^\0]{1,500}$/, "Give a workflow's name or path."),
  base: revisionSchema,
  head: revisionSchema,
  runs: trialOptionsSchema.shape.runs.unwrap().optional(),
});

const correction = byId.extend({
  indexes: z.array(z.int().min(1).max(MAX_RUNS)).min(1).max(500),
  category: z.enum(CATEGORIES),
});

export const measurementsRouter = router({
  list: procedure.input(measurementFilterSchema).query(({ ctx, input }) => listMeasurements(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readMeasurement(ctx, input)),
  watch: procedure.input(byId).subscription(({ ctx, input, signal }) => watchMeasurement(ctx, input, signal)),
  plan: procedure.input(withOptions).query(({ ctx, input }) => readMeasurementPlan(ctx, input)),
  failures: procedure.input(byId).query(({ ctx, input }) => readFailures(ctx, input)),
  output: procedure
    .input(byId.extend({ index: reviewSchema.shape.index }))
    .query(({ ctx, input }) => readTrialOutput(ctx, input)),
  artifact: procedure
    .input(byId.extend({ index: z.int().min(1).max(MAX_RUNS), name: z.string().max(1000) }))
    .query(async ({ ctx, input: { id, ...file } }) => ({
      base64: (await findArtifact(ctx.db, { measurementId: id, ...file })).toString("base64"),
    })),
  runFailures: procedure.input(byId).query(({ ctx, input }) => categorizeRun(ctx, input)),
  csv: procedure.input(byId).query(async ({ ctx, input }) => trialsCsv(await readMeasurement(ctx, input))),
  files: procedure.input(inProject).query(({ ctx, input }) => listWorkflowFiles(ctx, input)),
  // A mutation, because a workflow's text does not fit in the address of a query.
  nameOf: procedure.input(source).mutation(({ ctx, input }) => nameOfWorkflow(ctx, input)),
  latest: procedure
    .input(workflowKey)
    .query(async ({ ctx, input }) => readMeasurement(ctx, await findLatestCompleted(ctx, input))),
  leaderboard: procedure.input(workflowKey.partial()).query(({ ctx, input }) => readLeaderboard(ctx, input)),

  propose: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      proposeMeasurement(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  preview: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      previewMeasurement(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  ...workProcedures(measurementWork),
  verifyAgain: procedure.input(byId).mutation(({ ctx, input }) => verifyAgain(ctx, input)),
  correctCategory: procedure.input(correction).mutation(({ ctx, input }) => correctCategory(ctx, input)),
  askModel: procedure.input(byId).mutation(({ ctx, input }) => askModelForCategories(ctx, input)),
  review: procedure
    .input(byId.extend(reviewSchema.shape))
    .mutation(({ ctx, input }) => reviewVerdict(ctx, input)),
  saveCase: procedure
    .input(byId.extend(caseOptionsSchema.shape))
    .mutation(({ ctx, input }) => saveCase(ctx, input)),
  addExample: procedure
    .input(inProject.extend({ example: z.enum(EXAMPLE_NAMES).optional() }))
    .mutation(({ ctx, input }) => addExample(ctx, input)),

  baseline: procedure.input(workflowKey).query(({ ctx, input }) => loadBaseline(ctx, input)),
  baselines: procedure.input(workflowKey).query(({ ctx, input }) => listBaselines(ctx, input)),
  saveBaseline: procedure
    .input(z.union([byId, workflowKey]))
    .mutation(({ ctx, input }) => saveBaseline(ctx, input)),
  importBaseline: procedure
    .input(workflowKey.partial({ workflow: true }).extend({ text: z.string().max(MAX_BASELINE_BYTES) }))
    .mutation(({ ctx, input }) => importBaseline(ctx, input)),

  compare: procedure.input(compared).query(({ ctx, input }) => compareMeasurements(ctx, input)),
  exportComparison: procedure
    .input(pair.extend({ format: z.enum(["markdown", "csv"]) }))
    .query(async ({ ctx, input }) =>
      (input.format === "csv" ? comparisonCsv : comparisonMarkdown)(await compareMeasurements(ctx, input)),
    ),
  compareCommits: procedure
    .input(commits)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      compareRevisions(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  settle: procedure.input(settlement).mutation(({ ctx, input }) => settleComparison(ctx, input)),
});
