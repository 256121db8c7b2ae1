import type { RequestListener } from "node:http";
import type { Platform } from "@/server/platform/platform";
import { ActiveDrives } from "./active-drives";
import { runLocalLoop } from "./local-loop";

export interface Worker {
  /** Under Inngest, what must answer at /api/inngest. */
  inngestEndpoint: RequestListener | null;
  /** Takes no more work, and hands back what it has, for another worker to continue. */
  drain(): Promise<void>;
}

export async function startWorker(platform: Platform): Promise<Worker> {
  const { engine, sliceMs } = platform.env;
  if (engine === "inngest") {
    const drives = new ActiveDrives(platform, sliceMs);
    const { inngestEndpoint } = await import("./inngest/endpoint");
    return { inngestEndpoint: inngestEndpoint(platform, drives), drain: () => drives.drain() };
  }
  const drives = new ActiveDrives(platform, null);
  const loop = runLocalLoop(platform, drives);
  return { inngestEndpoint: null, drain: () => drives.drain().then(() => loop) };
}
