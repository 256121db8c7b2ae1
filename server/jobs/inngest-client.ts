import { Inngest, RetryAfterError } from "inngest";
import type { Level, Logger } from "pino";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { Platform } from "@/server/platform/platform";
import { proxiedFetch } from "@/server/platform/proxies";

export const WAKE_EVENT = "muster/wake";

const SEND_LIMIT_MS = 2000;

/** Events carry ids only. */
export interface Wake {
  id: string;
  /** The Inngest app of the worker that it is for. Null offers the job to all of them. */
  app: string | null;
}

/** `deadline` bounds each request, which the SDK leaves unbounded. */
export function inngestClient({ env, log }: Platform, app: string, deadline: () => AbortSignal): Inngest {
  const { INNGEST_EVENT_KEY, INNGEST_SIGNING_KEY, INNGEST_BASE_URL } = env.variables;
  return new Inngest({
    id: app,
    eventKey: INNGEST_EVENT_KEY,
    signingKey: INNGEST_SIGNING_KEY,
    baseUrl: INNGEST_BASE_URL,
    logger: sdkLog(log),
    fetch: (input, options) =>
      proxiedFetch(env.variables)(input, { ...options, signal: deadline() }).catch((error: unknown) => {
        // The SDK logs any other wording as a mistake in this function.
        throw new Error(`fetch failed: ${errorMessage((error as Error).cause ?? error)}`);
      }),
    // A slice is one request, so that its outcome reaches Inngest before the next one starts.
    checkpointing: false,
  });
}

/** The SDK logs every step that throws as an error, but asking for a later try is how a duplicate waits its turn. */
function sdkLog(log: Logger) {
  const at =
    (level: Level) =>
    (...args: unknown[]) => {
      const { err } = isRecord(args[0]) ? args[0] : {};
      const isWaiting = err instanceof RetryAfterError && err.cause === undefined;
      Reflect.apply(log[isWaiting ? "debug" : level], log, args);
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

export async function sendWakeEvents(platform: Platform, wakes: Wake[]): Promise<void> {
  // The SDK tries five times. They share one deadline, because a person may be waiting.
  const deadline = AbortSignal.timeout(SEND_LIMIT_MS);
  const events = wakes.map((data) => ({ name: WAKE_EVENT, data }));
  await inngestClient(platform, "muster", () => deadline).send(events);
}
