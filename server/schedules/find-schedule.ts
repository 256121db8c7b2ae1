import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type { TrialOptions } from "@/server/core/measurements/measurement-options";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import type { Rows, Tx } from "@/server/platform/database";

export interface ScheduleSettings extends TrialOptions {
  options: RunOptions;
  watchesFile: boolean;
}

export interface ScheduleInput {
  workflow: MeasuredSource;
  args?: Json;
}

export async function findSchedule(tx: Tx, id: string): Promise<Rows.Schedule> {
  const schedule = await tx.schedule.findUnique({ where: { id } });
  if (schedule) return schedule;
  throw new MusterError("not-found", `There is no schedule "${id}". "muster schedule list" lists them.`);
}
