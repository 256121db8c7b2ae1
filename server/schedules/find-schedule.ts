import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { measuredSourceSchema } from "@/server/definitions/workflows/workflow-files";
import type { Rows, Tx } from "@/server/platform/database";
import { opaque, storedObject } from "@/server/core/stored";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";

export const scheduleSettingsSchema = storedObject({
  ...trialOptionsSchema.shape,
  options: storedObject(runOptionsSchema.shape),
  watchesFile: z.boolean(),
  /** False when its creator chose the model, which then wins over the workflow's adopted ones. */
  takesDefaultModels: z.boolean().default(true),
  incremental: z.boolean().default(false),
});
export type ScheduleSettings = z.infer<typeof scheduleSettingsSchema>;

export const scheduleInputSchema = storedObject({
  workflow: measuredSourceSchema,
  args: opaque.optional(),
});
export type ScheduleInput = z.infer<typeof scheduleInputSchema>;

export async function findSchedule(tx: Tx, id: string): Promise<Rows.Schedule> {
  const schedule = await tx.schedule.findUnique({ where: { id } });
  if (schedule) return schedule;
  throw new MusterError("not-found", `There is no schedule "${id}". "muster schedule list" lists them.`);
}
