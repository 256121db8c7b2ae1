import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { dismissFinding, reasonSchema, reopenFinding } from "@/server/findings/dismiss-finding";
import { exportRun, readResultTables, RUN_FORMATS } from "@/server/findings/export-run";
import { readFindingCode, readRunFindings } from "@/server/findings/read-findings";
import { writeComment } from "@/server/pull-requests/write-comment";

const byFinding = byId.extend({ findingId: idSchema });
const exported = byId.extend({ format: z.enum(RUN_FORMATS), table: z.string().max(1000).optional() });
const subject = byId.extend({
  beforeId: idSchema.optional(),
  repositoryUrl: z
    .string()
    .regex(/^https?:\/\/[\w.:/-]{1,300}$/, "Give the address of the repository's page.")
    .optional(),
});

/** `id` is a run's. */
export const findingsRouter = router({
  list: procedure.input(byId).query(({ ctx, input }) => readRunFindings(ctx, input)),
  code: procedure.input(byFinding).query(({ ctx, input }) => readFindingCode(ctx, input)),
  tables: procedure.input(byId).query(({ ctx, input }) => readResultTables(ctx, input)),
  export: procedure.input(exported).query(({ ctx, input }) => exportRun(ctx, input)),
  comment: procedure.input(subject).query(({ ctx, input }) => writeComment(ctx, input)),
  dismiss: procedure
    .input(byFinding.extend({ reason: reasonSchema }))
    .mutation(({ ctx, input }) => dismissFinding(ctx, input)),
  reopen: procedure.input(byFinding).mutation(({ ctx, input }) => reopenFinding(ctx, input)),
});
