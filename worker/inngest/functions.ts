import { type Inngest, type InngestFunction, NonRetriableError, RetryAfterError } from "inngest";
import { z } from "zod";
import { findOrphanedJobs } from "@/server/jobs/find-jobs";
import { sendWakeEvents, WAKE_EVENT } from "@/server/jobs/inngest-client";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "@/worker/active-drives";

/** Inngest fails a function at 1,000 steps. A job that needs more slices is woken again by the tick. */
const MAX_SLICES = 900;

const wakeSchema = z.object({ id: z.string() });

/**
 * Inngest only decides when, and on which worker, a driver is called. There is no concurrency key, because one
 * is not a lock: the lease is what keeps a duplicate delivery from running anything twice.
 */
export function inngestFunctions(
  client: Inngest,
  platform: Platform,
  drives: ActiveDrives,
): InngestFunction.Any[] {
  const slice = async (id: string): Promise<"done" | "more"> => {
    const result = await drives.drive(id);
    if (result === "busy") throw new RetryAfterError(`Another worker has ${id}.`, platform.env.leaseMs);
    return result;
  };

  const drive = client.createFunction(
    { id: "drive", retries: 10, triggers: [{ event: WAKE_EVENT }] },
    async ({ event, step }) => {
      const wake = wakeSchema.safeParse(event.data);
      if (!wake.success) throw new NonRetriableError("A wake event needs the id of a job.");
      for (let index = 0; index < MAX_SLICES; index++) {
        if ((await step.run(`slice-${index}`, () => slice(wake.data.id))) === "done") return;
      }
    },
  );

  const tick = client.createFunction(
    { id: "tick", retries: 0, triggers: [{ cron: "* * * * *" }] },
    async () => {
      await sendWakeEvents(platform, await findOrphanedJobs(platform));
    },
  );

  return [drive, tick];
}
