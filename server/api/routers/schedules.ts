import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { measuredSourceSchema } from "@/server/definitions/workflows/workflow-files";
import { runScheduleNow } from "@/server/schedules/fire-schedules";
import {
  addSchedule,
  pauseSchedule,
  removeSchedule,
  resumeSchedule,
  scheduleOptionsSchema,
} from "@/server/schedules/manage-schedules";
import { listOccurrences, listSchedules, readSchedule } from "@/server/schedules/read-schedules";
import { parseArgs } from "@/server/definitions/scripts/args";

const filter = z.object({
  projectId: idSchema,
  workflow: z
    .string()
    .regex(/^[^\0]{1,500}$/, "Give a workflow's name.")
    .optional(),
});

const proposal = scheduleOptionsSchema.extend({
  ...trialOptionsSchema.shape,
  projectId: idSchema,
  workflow: measuredSourceSchema,
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
  options: runOptionsSchema.optional(),
});

export const schedulesRouter = router({
  list: procedure.input(filter).query(({ ctx, input }) => listSchedules(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readSchedule(ctx, input)),
  occurrences: procedure.input(byId).query(({ ctx, input }) => listOccurrences(ctx, input)),

  add: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      addSchedule(ctx, { ...rest, args: parseArgs(argsText) }),
    ),
  pause: procedure.input(byId).mutation(({ ctx, input }) => pauseSchedule(ctx, input)),
  resume: procedure.input(byId).mutation(({ ctx, input }) => resumeSchedule(ctx, input)),
  runNow: procedure.input(byId).mutation(({ ctx, input }) => runScheduleNow(ctx, input)),
  remove: procedure.input(byId).mutation(({ ctx, input }) => removeSchedule(ctx, input)),
});
