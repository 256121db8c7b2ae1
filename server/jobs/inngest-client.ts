import { setTimeout as sleep } from "node:timers/promises";
import { Inngest } from "inngest";
import type { Platform } from "@/server/platform/platform";

export const WAKE_EVENT = "muster/wake";

const SEND_WAIT_MS = 2000;

export function inngestClient({ env, log }: Platform): Inngest {
  const { INNGEST_EVENT_KEY, INNGEST_SIGNING_KEY, INNGEST_BASE_URL } = env.variables;
  return new Inngest({
    id: "muster",
    eventKey: INNGEST_EVENT_KEY,
    signingKey: INNGEST_SIGNING_KEY,
    baseUrl: INNGEST_BASE_URL,
    logger: log,
    // A slice is one request, so that its outcome reaches Inngest before the next one starts.
    checkpointing: false,
  });
}

/** Events carry ids only. Losing one delays its job until the next tick, so nobody waits long for Inngest. */
export async function sendWakeEvents(platform: Platform, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const sent = inngestClient(platform)
    .send(ids.map((id) => ({ name: WAKE_EVENT, data: { id } })))
    .catch((error: unknown) => platform.log.warn({ err: error, ids }, "Inngest did not take a wake event"));
  await Promise.race([sent, sleep(SEND_WAIT_MS, undefined, { ref: false })]);
}
