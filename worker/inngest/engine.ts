import type { RequestListener } from "node:http";
import type { ServeHandlerOptions } from "inngest";
import { serve as serveFetch } from "inngest/edge";
import { serve } from "inngest/node";
import { MusterError } from "@/server/core/errors";
import { storableText } from "@/server/core/text/text";
import { dispatchJobs } from "@/server/jobs/dispatch-jobs";
import { inngestClient } from "@/server/jobs/inngest-client";
import { ANY_JOB_TOPIC } from "@/server/jobs/wake-job";
import type { Binding } from "@/server/platform/listen";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "@/worker/active-drives";
import type { Heartbeat } from "@/worker/heartbeat";
import { repeat } from "@/worker/repeat";
import type { Engine } from "@/worker/start-worker";
import { appAddress, INNGEST_PATH } from "./app-address";
import { inngestFunctions } from "./functions";

const REQUEST_LIMIT_MS = 10_000;
const DISPATCH_INTERVAL_MS = 500;
const REGISTER_RETRY_MS = 2000;
/** An Inngest server that has lost its data has forgotten its apps too. */
const REGISTER_AGAIN_MS = 5 * 60_000;
const UNREADABLE = JSON.stringify({ message: "The request could not be read. Its body must be JSON." });

/** Serves Inngest's signed requests, keeps the functions registered, and sends the events that are due. */
export async function startInngestEngine(
  platform: Platform,
  drives: ActiveDrives,
  heartbeat: Heartbeat,
  binding: Binding,
): Promise<Engine> {
  const { app, origin } = appAddress(platform.env, binding);
  const client = inngestClient(platform, app, () => AbortSignal.timeout(REQUEST_LIMIT_MS));
  if (client.mode === "cloud" && !client.signingKey) {
    throw new MusterError(
      "not-configured",
      "MUSTER_ENGINE=inngest needs INNGEST_SIGNING_KEY. Set it to the Inngest server's signing key.",
    );
  }
  // With a fixed origin, an unsigned sync cannot point the app at another address through its Host header.
  const options = {
    client,
    functions: inngestFunctions(client, platform, drives, heartbeat),
    serveOrigin: origin,
  };
  const url = origin + INNGEST_PATH;
  await heartbeat.report({ inngestApp: app, inngestUrl: url });

  const until = drives.leaving;
  const dispatch = {
    failure: "Wake events could not be sent",
    intervalMs: () => DISPATCH_INTERVAL_MS,
    topic: ANY_JOB_TOPIC,
    until,
  };
  const running = Promise.all([
    keepRegistered(platform, { options, url, heartbeat, until }),
    // Covers the jobs that other jobs wake, and those of a worker that has died or left.
    repeat(platform, dispatch, () => dispatchJobs(platform)),
  ]);
  return { inngestEndpoint: toEndpoint(app, serve(options)), running };
}

function toEndpoint(app: string, handle: (...args: Parameters<RequestListener>) => unknown): RequestListener {
  return (request, response) => {
    // All workers have the same functions, so behind a load balancer each answers for the others.
    request.url = request.url?.replace(/(?<=[?&]fnId=)muster-[\w-]+(?=-\w+(&|$))/, app);
    // The SDK rejects on a body that is not JSON, before it has checked the signature.
    Promise.resolve(handle(request, response)).catch(() => {
      if (response.headersSent) response.destroy();
      else response.writeHead(400, { "content-type": "application/json" }).end(UNREADABLE);
    });
  };
}

interface Registration {
  options: ServeHandlerOptions;
  url: string;
  heartbeat: Heartbeat;
  until: AbortSignal;
}

function keepRegistered(platform: Platform, { options, url, heartbeat, until }: Registration): Promise<void> {
  const sync = serveFetch(options);
  let registeredAtMs: number | null = null;
  const failure = "Inngest did not accept this worker's functions. Check INNGEST_BASE_URL and the keys";
  return repeat(platform, { failure, until, intervalMs: () => REGISTER_RETRY_MS }, async () => {
    if (registeredAtMs !== null && Date.now() < registeredAtMs + REGISTER_AGAIN_MS) return;
    const wasRegistered = registeredAtMs !== null;
    const response = await sync(new Request(url, { method: "PUT", headers: { host: new URL(url).host } }));
    const { message = `HTTP ${response.status}` } = (await response.json()) as { message?: string };
    registeredAtMs = response.ok ? Date.now() : null;
    await heartbeat.report({ problem: response.ok ? null : storableText(message) });
    if (!response.ok) throw new MusterError("unavailable", message);
    if (wasRegistered) return;
    platform.log.info({ url }, "The worker registered with Inngest");
    // Until now, an event for this worker matched no function.
    await platform.db.job.updateMany({
      where: { assignee: platform.workerId, state: "ready" },
      data: { assignee: null },
    });
  });
}
