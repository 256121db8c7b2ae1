import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { changeChoiceSchema } from "@/server/core/runs/change-view";
import { adoptRun } from "@/server/runs/branches/adopt-run";
import { cleanRun, previewCleaning } from "@/server/runs/branches/clean-run";
import { readChangeDiff, readChanges } from "@/server/runs/branches/read-changes";
import { listRunChanges } from "@/server/runs/branches/run-changes";

const filePath = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes("\0"), "A path cannot hold a NUL character.");

const diffWanted = byId.extend({
  branch: z.string().max(1000),
  path: filePath.optional(),
  agentId: idSchema.optional(),
});

/** What a run left on branches. Each `id` is the run's. */
export const changesRouter = router({
  count: procedure
    .input(byId)
    .query(async ({ ctx, input }) => (await listRunChanges(ctx.db, input.id)).length),
  list: procedure.input(byId).query(({ ctx, input }) => readChanges(ctx, input)),
  diff: procedure.input(diffWanted).query(({ ctx, input }) => readChangeDiff(ctx, input)),
  cleaning: procedure.input(byId).query(({ ctx, input }) => previewCleaning(ctx, input)),

  adopt: procedure
    .input(byId.extend(changeChoiceSchema.shape))
    .mutation(({ ctx, input }) => adoptRun(ctx, input)),
  clean: procedure.input(byId).mutation(({ ctx, input }) => cleanRun(ctx, input)),
});
