import { errorMessage } from "@/server/core/errors";
import { formatDuration } from "@/server/core/text/format";
import { isRecord } from "@/server/core/json";
import type { Thrown } from "./guest/bridge";
import { formatBytes, type SandboxLimits } from "./limits";

/** A call that the script can catch and get over. */
export class Refusal extends Error {}

/** Fails the whole run, whatever the script catches. */
export class Fault extends Error {}

export function tooBusyMessage({ busyMs }: SandboxLimits): string {
  return `The script ran for ${formatDuration(busyMs)} without waiting for an agent. Look for an endless loop.`;
}

export function outOfMemoryMessage({ memoryBytes }: SandboxLimits): string {
  return `The script ran out of memory: its limit is ${formatBytes(memoryBytes)}. Have agents keep large data in files.`;
}

export function lineIn({ stack }: Thrown, file: "script" | "child"): number | null {
  const line = new RegExp(`[( ]${file}\\.js:(\\d+)`).exec(stack)?.[1];
  return line === undefined ? null : Number(line);
}

/** The engine's bindings throw what the guest threw as the `cause` of an error of their own. */
export function thrownBy(error: unknown): Thrown {
  const cause = error instanceof Error ? error.cause : undefined;
  if (!isRecord(cause)) return { message: errorMessage(error), stack: "" };
  return { message: `${String(cause.name)}: ${String(cause.message)}`, stack: String(cause.stack) };
}
