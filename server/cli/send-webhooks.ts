import type { Platform } from "@/server/platform/platform";
import { findUntriedDeliveries } from "@/server/webhooks/retries";

/** Gives the events of a command their first try, since no worker may be running. Retries are left to one. */
export async function sendWebhooksSince(platform: Platform, since: Date): Promise<void> {
  try {
    const ids = await findUntriedDeliveries(platform, since);
    if (ids.length === 0) return;
    const { driveJob } = await import("@/worker/drivers/drive-job");
    const { signal } = new AbortController();
    const slice = { durationMs: null, drain: signal, halt: signal, isForeground: true };
    await Promise.all(ids.map((id) => driveJob(platform, id, slice)));
  } catch (error) {
    // The command has printed its answer, and must not fail now.
    platform.log.warn({ err: error }, "Webhooks were not sent. A worker will send them");
  }
}
