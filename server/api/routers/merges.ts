import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { withOptions, workProcedures } from "@/server/api/work-procedures";
import { branchNameSchema, mergeOptionsSchema } from "@/server/core/merges/merge-view";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { mergeWork } from "@/server/merges/merge-work";
import { proposeMerge } from "@/server/merges/propose-merge";
import { listMerges, readMerge, readMergeDiff, watchMerge } from "@/server/merges/read-merge";
import { readMergePlan } from "@/server/merges/read-plan";
import { adoptMerge, pushMerge, readMergePatch } from "@/server/merges/use-result";

const proposal = mergeOptionsSchema.extend({
  runId: idSchema,
  options: runOptionsSchema.optional(),
  approve: z.boolean().optional(),
});

export const mergesRouter = router({
  list: procedure.input(z.object({ runId: idSchema })).query(({ ctx, input }) => listMerges(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readMerge(ctx, input)),
  watch: procedure.input(byId).subscription(({ ctx, input, signal }) => watchMerge(ctx, input, signal)),
  plan: procedure.input(withOptions).query(({ ctx, input }) => readMergePlan(ctx, input)),
  diff: procedure.input(byId).query(({ ctx, input }) => readMergeDiff(ctx, input)),
  patch: procedure.input(byId).query(({ ctx, input }) => readMergePatch(ctx, input)),

  propose: procedure.input(proposal).mutation(({ ctx, input }) => proposeMerge(ctx, input)),
  ...workProcedures(mergeWork),
  adopt: procedure.input(byId).mutation(({ ctx, input }) => adoptMerge(ctx, input)),
  push: procedure
    .input(byId.extend({ branch: branchNameSchema.optional() }))
    .mutation(({ ctx, input }) => pushMerge(ctx, input)),
});
