import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { resumeOptionsSchema, runOptionsSchema } from "@/server/core/run-options";
import { approveRun, declineRun } from "@/server/runs/decide-run";
import { deleteRun } from "@/server/runs/delete-run";
import { listRuns, runFilterSchema } from "@/server/runs/list-runs";
import { proposeRun } from "@/server/runs/propose-run";
import { readPlan } from "@/server/runs/read-plan";
import { readRun, readRunWithResult } from "@/server/runs/read-run";
import { resumeRun } from "@/server/runs/resume-run";
import { cancelAgent, stopRun } from "@/server/runs/stop-run";
import { readRunChanges } from "@/server/runs/watch-run";
import { parseArgs } from "@/server/scripts/args";
import { workflowSourceSchema } from "@/server/workflows/load-workflow";

const withOptions = byId.extend({ options: runOptionsSchema.optional() });
const cursor = byId.extend({ afterRevision: z.int().optional(), attempt: z.int().positive().optional() });

const proposal = z.object({
  projectId: idSchema,
  workflow: workflowSourceSchema,
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
  options: runOptionsSchema.optional(),
  dryRun: z.boolean().optional(),
  approve: z.boolean().optional(),
});

export const runsRouter = router({
  list: procedure.input(runFilterSchema).query(({ ctx, input }) => listRuns(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readRunWithResult(ctx, input)),
  detail: procedure
    .input(byId.extend({ evenDeleted: z.boolean().optional() }))
    .query(({ ctx, input }) => readRun(ctx, input)),
  plan: procedure.input(withOptions).query(({ ctx, input }) => readPlan(ctx, input)),
  changes: procedure.input(cursor).query(({ ctx, input }) => readRunChanges(ctx, input)),

  propose: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      proposeRun(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  approve: procedure.input(withOptions).mutation(({ ctx, input }) => approveRun(ctx, input)),
  decline: procedure.input(byId).mutation(({ ctx, input }) => declineRun(ctx, input)),
  stop: procedure.input(byId).mutation(({ ctx, input }) => stopRun(ctx, input)),
  resume: procedure
    .input(byId.extend({ options: resumeOptionsSchema.optional() }))
    .mutation(({ ctx, input }) => resumeRun(ctx, input)),
  delete: procedure.input(byId).mutation(({ ctx, input }) => deleteRun(ctx, input)),
  cancelAgent: procedure
    .input(z.object({ callId: idSchema }))
    .mutation(({ ctx, input }) => cancelAgent(ctx, input)),
});
