import { z } from "zod";
import { customRuleSchema } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import type { MeasurementStatus } from "@/server/core/measurements/measurement-view";
import type { Rows, Tx } from "@/server/platform/database";
import { jobIdOf, roleOf } from "@/server/core/measurements/measurement-role";
import { pinnedRefSchema } from "@/server/core/runs/pinned-ref";
import { fromStored, opaque, storedObject, storedTexts } from "@/server/core/stored";
import { runSettingsSchema } from "@/server/runs/run-settings";

export interface MeasurementRow extends Omit<Rows.Measurement, "status" | "inputJson"> {
  status: MeasurementStatus;
}

/** All that a measurement was approved with, besides its input and its cost cap. */
export const measurementSettingsSchema = storedObject({
  ...trialOptionsSchema.omit({ runs: true }).shape,
  /** A loop that meets rate limits can double what a person may choose. */
  spacingMs: z.number(),
  /** What each of its runs starts from. Null when it was imported. */
  run: runSettingsSchema.nullable(),
  maxAgents: z.number(),
  /** Trials run in a worktree of the measurement's snapshot, and not on the files as they are now. */
  atSnapshot: z.boolean(),
  /** The IDs of the only cases that its trials take. */
  cases: z.array(z.string()).optional(),
  /** Set on each side of a comparison of two commits: where its workflow and its snapshot come from. */
  ref: pinnedRefSchema.optional(),
});
export type MeasurementSettings = z.infer<typeof measurementSettingsSchema>;

export const measurementInputSchema = storedObject({
  /** The script that is measured: the workflow itself, or the one that its workflow.md names. */
  script: storedObject({ sourceJson: z.string(), path: z.string().nullable() }).nullable(),
  children: z.array(
    storedObject({ refJson: z.string(), path: z.string().nullable(), sourceJson: z.string() }),
  ),
  args: opaque.optional(),
  /** The project's own category rules. */
  rules: z.array(customRuleSchema),
  /** By fixture, the commit that its At Commit named when the measurement was proposed. */
  commits: storedTexts.optional(),
});
export type MeasurementInput = z.infer<typeof measurementInputSchema>;

/** What can be large, and most readers do without. */
export const MEASUREMENT_BODY = { inputJson: true } as const;

export async function findMeasurement(tx: Tx, id: string): Promise<MeasurementRow> {
  const measurement = await tx.measurement.findUnique({ where: { id }, omit: MEASUREMENT_BODY });
  if (measurement) return measurement as MeasurementRow;
  throw new MusterError(
    "not-found",
    `There is no measurement "${id}". "muster measurements" lists those of a project.`,
  );
}

export function measurementSettings(measurement: { settingsJson: string }): MeasurementSettings {
  return fromStored(measurementSettingsSchema, measurement.settingsJson);
}

/** The measurement whose job runs this one's trials. */
export async function findLead(tx: Tx, id: string): Promise<MeasurementRow> {
  const measurement = await findMeasurement(tx, id);
  const jobId = jobIdOf(measurement);
  if (roleOf(measurement).name === "optimization-side")
    throw new MusterError("conflict", `This measurement is a part of ${jobId}. Act on that instead.`);
  return jobId === id ? measurement : findMeasurement(tx, jobId);
}
