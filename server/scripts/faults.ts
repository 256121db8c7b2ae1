import { formatDuration } from "@/server/core/format";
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
