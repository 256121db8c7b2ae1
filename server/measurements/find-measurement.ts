import type { CustomRule } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { fromStored, type Json } from "@/server/core/json";
import type { TrialOptions } from "@/server/core/measurements/measurement-options";
import type { MeasurementStatus } from "@/server/core/measurements/measurement-view";
import type { Rows, Tx } from "@/server/platform/database";
import type { PinnedChild } from "@/server/runs/pinned-script";
import type { RunSettings } from "@/server/runs/run-settings";
import { jobIdOf, roleOf } from "@/server/core/measurements/measurement-role";

export interface MeasurementRow extends Omit<Rows.Measurement, "status" | "inputJson"> {
  status: MeasurementStatus;
}

/** All that a measurement was approved with, besides its input and its cost cap. */
export interface MeasurementSettings extends Omit<TrialOptions, "runs"> {
  /** What each of its runs starts from. Null when it was imported. */
  run: RunSettings | null;
  maxAgents: number;
  /** Trials run in a worktree of the measurement's snapshot, and not on the files as they are now. */
  atSnapshot: boolean;
}

export interface MeasurementInput {
  /** The script that is measured: the workflow itself, or the one that its workflow.md names. */
  script: { sourceJson: string; path: string | null } | null;
  children: PinnedChild[];
  args?: Json;
  /** The project's own category rules. */
  rules: CustomRule[];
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
  return fromStored<MeasurementSettings>(measurement.settingsJson);
}

/** The measurement whose job runs this one's trials. */
export async function findLead(tx: Tx, id: string): Promise<MeasurementRow> {
  const measurement = await findMeasurement(tx, id);
  const jobId = jobIdOf(measurement);
  if (roleOf(measurement).name === "optimization-side")
    throw new MusterError("conflict", `This measurement is a part of ${jobId}. Act on that instead.`);
  return jobId === id ? measurement : findMeasurement(tx, jobId);
}
