import { z } from "zod";
import { customRuleSchema } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import {
  MEASUREMENT_STATUSES,
  type MeasurementStatus,
  STOP_CAUSES,
} from "@/server/core/measurements/measurement-view";
import type { Rows, Tx } from "@/server/platform/database";
import { jobIdOf, roleOf } from "@/server/core/measurements/measurement-role";
import { pinnedRefSchema } from "@/server/core/runs/pinned-ref";
import { MAX_RUNS_PER_SIDE } from "@/server/core/statistics/verdicts";
import { fromStored, opaque, storedObject, storedTexts } from "@/server/core/stored";
import { runSettingsSchema } from "@/server/runs/run-settings";
import { pinnedSkillSchema } from "@/server/definitions/skills/measured-skill";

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
  /** Where a person set it for such a comparison: the most trials of each side. */
  mostRuns: z.number().optional(),
  /** Its trials get the skill's cases, but not the skill. */
  withoutSkill: z.boolean().optional(),
  /** Set when it was proposed with all of the project's workflows. `leftOut` says which are not among them. */
  library: storedObject({ leftOut: z.array(z.string()) }).optional(),
});
export type MeasurementSettings = z.infer<typeof measurementSettingsSchema>;

const subjectShape = {
  /** The script that is measured: the workflow itself, or the one that its workflow.md names. */
  script: storedObject({ sourceJson: z.string(), path: z.string().nullable() }).nullable(),
  children: z.array(
    storedObject({ refJson: z.string(), path: z.string().nullable(), sourceJson: z.string() }),
  ),
  skill: pinnedSkillSchema.optional(),
};

const prerequisiteSchema = z.discriminatedUnion("kind", [
  storedObject({ kind: z.literal("shell"), command: z.string() }),
  storedObject({ kind: z.literal("agent"), prompt: z.string(), systemPrompt: z.string().nullable() }),
  /** A sentence for people, such as "Node 20 or later". */
  storedObject({ kind: z.literal("note"), text: z.string() }),
  storedObject({
    kind: z.literal("workflow"),
    name: z.string(),
    path: z.string().nullable(),
    /** Its text, or null for a bare script. */
    markdown: z.string().nullable(),
    ...subjectShape,
  }),
]);
export type Prerequisite = z.infer<typeof prerequisiteSchema>;

export const measurementInputSchema = storedObject({
  ...subjectShape,
  prerequisites: z.array(prerequisiteSchema).optional(),
  args: opaque.optional(),
  /** The project's own category rules. */
  rules: z.array(customRuleSchema),
  /** By fixture, the commit that its At Commit named when the measurement was proposed. */
  commits: storedTexts.optional(),
});
export type MeasurementInput = z.infer<typeof measurementInputSchema>;

export const measurementEndingSchema = storedObject({
  status: z.enum(MEASUREMENT_STATUSES),
  reason: z.string().nullish(),
  stoppedFor: z.enum(STOP_CAUSES).nullish(),
});
export type MeasurementEnding = z.infer<typeof measurementEndingSchema>;

/** How the trials of one of a library's measurements ended. Null while they have not. */
export function ownEndingOf({
  ownEndingJson,
}: Pick<MeasurementRow, "ownEndingJson">): MeasurementEnding | null {
  return ownEndingJson === null ? null : fromStored(measurementEndingSchema, ownEndingJson);
}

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

/** How many trials each side of a settlement runs if no verdict comes sooner. */
export function mostRunsPerSide(lead: { settingsJson: string }): number {
  return Math.min(measurementSettings(lead).mostRuns ?? Infinity, MAX_RUNS_PER_SIDE);
}

/** The measurement whose job runs this one's trials. */
export async function findLead(tx: Tx, id: string): Promise<MeasurementRow> {
  const measurement = await findMeasurement(tx, id);
  const jobId = jobIdOf(measurement);
  if (roleOf(measurement).name === "optimization-side")
    throw new MusterError("conflict", `This measurement is a part of ${jobId}. Act on that instead.`);
  return jobId === id ? measurement : findMeasurement(tx, jobId);
}
