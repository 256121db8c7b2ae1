import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { withOptions, workProcedures } from "@/server/api/work-procedures";
import { MAX_ITERATIONS, optimizationOptionsSchema } from "@/server/core/optimizations/optimization-options";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { measuredSourceSchema } from "@/server/definitions/workflows/workflow-files";
import { adoptOptimization } from "@/server/optimizations/adopt-optimization";
import { optimizationWork } from "@/server/optimizations/optimization-work";
import { proposeOptimization } from "@/server/optimizations/propose-optimization";
import {
  listOptimizations,
  optimizationFilterSchema,
  readCatalog,
  readOptimization,
  readRoundDiff,
  watchOptimization,
} from "@/server/optimizations/read-optimization";
import { readOptimizationPlan } from "@/server/optimizations/read-plan";
import { parseArgs } from "@/server/definitions/scripts/args";
import { rejectFix } from "@/server/optimizations/reject-fix";
import { dropModels } from "@/server/optimizations/adopt-models";
import { listDefaultModels } from "@/server/optimizations/read-default-models";

const byRound = byId.extend({ round: z.int().min(1).max(MAX_ITERATIONS) });

const proposal = optimizationOptionsSchema.extend({
  projectId: idSchema,
  workflow: measuredSourceSchema,
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
  options: runOptionsSchema.optional(),
  approve: z.boolean().optional(),
});

export const optimizationsRouter = router({
  list: procedure.input(optimizationFilterSchema).query(({ ctx, input }) => listOptimizations(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readOptimization(ctx, input)),
  watch: procedure
    .input(byId)
    .subscription(({ ctx, input, signal }) => watchOptimization(ctx, input, signal)),
  plan: procedure.input(withOptions).query(({ ctx, input }) => readOptimizationPlan(ctx, input)),
  diff: procedure.input(byRound).query(({ ctx, input }) => readRoundDiff(ctx, input)),
  catalog: procedure
    .input(optimizationFilterSchema.pick({ projectId: true, workflow: true }).required())
    .query(({ ctx, input }) => readCatalog(ctx, input)),
  defaultModels: procedure
    .input(optimizationFilterSchema.pick({ projectId: true }))
    .query(({ ctx, input }) => listDefaultModels(ctx, input)),

  propose: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      proposeOptimization(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  ...workProcedures(optimizationWork),
  reject: procedure.input(byRound).mutation(({ ctx, input }) => rejectFix(ctx, input)),
  dropModels: procedure.input(byId).mutation(({ ctx, input }) => dropModels(ctx, input)),
  adopt: procedure.input(byId).mutation(({ ctx, input }) => adoptOptimization(ctx, input)),
});
