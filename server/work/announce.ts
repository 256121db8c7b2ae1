import { announceJob } from "@/server/jobs/wake-job";
import type { Platform } from "@/server/platform/platform";
import type { LifeCycle, WorkRow } from "./definition";

/** Signaled when the work changes in this process. */
export function workTopic(id: string): string {
  return `work:${id}`;
}

/** After the commit that gave its job something to do, tells the workers and the viewers. */
export async function announceWork<Row extends WorkRow>(
  platform: Platform,
  work: LifeCycle<Row>,
  row: Row,
): Promise<void> {
  await announceJob(platform, row.id);
  tellViewers(platform, work, row);
}

/** After the commit that ended it, tells the viewers, and the session that has its report to read. */
export async function announceEnding<Row extends WorkRow>(
  platform: Platform,
  work: LifeCycle<Row>,
  row: Row,
): Promise<void> {
  tellViewers(platform, work, row);
  if (row.sessionId !== null) await announceJob(platform, row.sessionId);
}

function tellViewers<Row extends WorkRow>({ signals }: Platform, work: LifeCycle<Row>, row: Row): void {
  for (const id of work.sharers?.(row) ?? [row.id]) signals.send(workTopic(id));
}
