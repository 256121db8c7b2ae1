/** It stands apart from the rest of schedules because the end of a run or a measurement judges its schedule. */
import type { Rows, Tx } from "@/server/platform/database";

export type ScheduleRow = Omit<Rows.Schedule, "inputJson">;

/** What can be large, and most readers do without. */
export const SCHEDULE_BODY = { inputJson: true } as const;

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
