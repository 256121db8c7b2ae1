import { type Inngest, type InngestFunction, NonRetriableError, RetryAfterError } from "inngest";
import { z } from "zod";
import { WAKE_EVENT } from "@/server/jobs/inngest-client";
import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "@/worker/active-drives";
import type { Heartbeat } from "@/worker/heartbeat";
import { tick } from "@/worker/tick";

/** Inngest fails a function at 1,000 steps. A job that needs more slices is woken again by the tick. */
const MAX_SLICES = 900;
const RETRIES = 10;
/** Inngest counts this wait in whole seconds. */
const MIN_RETRY_MS = 1000;

const wakeSchema = z.object({ id: z.string().regex(/^[\w-]{1,200}$/) });

/**
 * Inngest only decides when a driver is called. There is no concurrency key, because one is not a lock: the lease
 * is what keeps a duplicate delivery from running anything twice.
 */
export function inngestFunctions(
  client: Inngest,
  platform: Platform,
  drives: ActiveDrives,
  heartbeat: Heartbeat,
): InngestFunction.Any[] {
  const retryMs = Math.max(platform.env.leaseMs, MIN_RETRY_MS);
  const slice = async (id: string, attempt: number): Promise<"done" | "more"> => {
    const result = await drives.drive(id).catch((error: unknown) => {
      // Inngest's own waits grow to hours, and a database is usually back in seconds.
      throw new RetryAfterError("The worker could not reach the database.", retryMs, { cause: error });
    });
    // The dispatcher sends a new event when the job is due.
    if (result === "later") return "done";
    if (result !== "busy") return result;
    // A duplicate that never gets its turn has not failed.
    if (attempt >= RETRIES) return "done";
    throw new RetryAfterError(`Another worker has ${id}.`, retryMs);
  };

  const isForThisWorker = `event.data.app == "${client.id}" || event.data.app == null`;
  const drive = client.createFunction(
    { id: "drive", retries: RETRIES, triggers: [{ event: WAKE_EVENT, if: isForThisWorker }] },
    async ({ event, step, attempt }) => {
      const wake = wakeSchema.safeParse(event.data);
      if (!wake.success) throw new NonRetriableError("A wake event needs the id of a job.");
      for (let index = 0; index < MAX_SLICES; index++) {
        if ((await step.run(`slice-${index}`, () => slice(wake.data.id, attempt))) === "done") return;
      }
    },
  );

  const cron = client.createFunction(
    { id: "tick", retries: 0, triggers: [{ cron: "* * * * *" }] },
    async () => {
      await heartbeat.report({ tickedAt: await databaseNow(platform.db, platform.env) });
      await tick(platform);
    },
  );

  return [drive, cron];
}
