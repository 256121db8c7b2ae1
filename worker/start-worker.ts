import type { RequestListener } from "node:http";
import { MusterError } from "@/server/core/errors";
import type { Binding } from "@/server/platform/listen";
import type { Platform } from "@/server/platform/platform";
import { closeTraces } from "@/server/platform/traces/traces";
import { ActiveDrives } from "./active-drives";
import { Heartbeat } from "./heartbeat";
import { runLocalLoop } from "./local-loop";

export interface Worker {
  /** Under Inngest, what must answer at /api/inngest. */
  inngestEndpoint: RequestListener | null;
  /** Takes no more work, and hands back what it has, for another worker to continue. */
  drain: () => Promise<void>;
}

/** What decides when a driver is called. */
export interface Engine {
  inngestEndpoint: RequestListener | null;
  /** Resolves once the worker is leaving. */
  running: Promise<unknown>;
}

/** `binding` is where this process listens, which Inngest must be told. */
export async function startWorker(platform: Platform, binding?: Binding): Promise<Worker> {
  const { env, log, workerId } = platform;
  const drives = new ActiveDrives(platform, env.engine === "inngest" ? env.sliceMs : null);
  const heartbeat = new Heartbeat(platform);
  const { inngestEndpoint, running } = await startEngine(platform, drives, heartbeat, binding);
  await heartbeat.start();
  log.info({ worker: workerId, host: env.host, engine: env.engine }, "The worker started");

  let drained: Promise<void> | undefined;
  const drain = async (): Promise<void> => {
    log.info({ worker: workerId }, "The worker is handing its work back");
    await Promise.all([drives.drain(), heartbeat.report({ state: "draining" }), running]);
    await Promise.all([heartbeat.stop(), closeTraces(platform)]);
    log.info({ worker: workerId }, "The worker left");
  };
  return { inngestEndpoint, drain: () => (drained ??= drain()) };
}

async function startEngine(
  platform: Platform,
  drives: ActiveDrives,
  heartbeat: Heartbeat,
  binding: Binding | undefined,
): Promise<Engine> {
  if (platform.env.engine === "local")
    return { inngestEndpoint: null, running: runLocalLoop(platform, drives) };
  if (!binding) throw new MusterError("not-configured", "Under Inngest a worker needs a port. Give --port.");
  const { startInngestEngine } = await import("./inngest/engine");
  return startInngestEngine(platform, drives, heartbeat, binding);
}
