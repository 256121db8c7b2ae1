import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type { TrialOptions } from "@/server/core/measurements/measurement-options";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import type { Rows, Tx } from "@/server/platform/database";

export type ScheduleRow = Omit<Rows.Schedule, "inputJson">;

export interface ScheduleSettings extends TrialOptions {
  options: RunOptions;
  watchesFile: boolean;
}

export interface ScheduleInput {
  workflow: MeasuredSource;
  args?: Json;
}

/** What can be large, and most readers do without. */
export const SCHEDULE_BODY = { inputJson: true } as const;

export async function findSchedule(tx: Tx, id: string): Promise<Rows.Schedule> {
  const schedule = await tx.schedule.findUnique({ where: { id } });
  if (schedule) return schedule;
  throw new MusterError("not-found", `There is no schedule "${id}". "muster schedule list" lists them.`);
}

/** Reads a schedule that nobody else can change before the transaction ends. Null when it is gone. */
export async function lockSchedule(tx: Tx, id: string): Promise<ScheduleRow | null> {
  const [schedule] = await tx.schedule.updateManyAndReturn({
    where: { id },
    data: { id },
    omit: SCHEDULE_BODY,
  });
  return schedule ?? null;
}

export function schedulePath(project: { slug: string }, id: string): string {
  return `/p/${project.slug}/schedules#${id}`;
}
