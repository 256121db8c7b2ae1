import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import fs from "node:fs";
import { grantsSchema } from "@/server/core/project-settings";
import { detectSandbox } from "@/server/platform/command-sandbox";
import { readEnvironment } from "@/server/platform/environment";
import { builtinTools } from "@/worker/agents/tools/builtin-tools";
import { scrubbedVariables } from "./platform";

export const hasSandbox = (await detectSandbox(readEnvironment({ PATH: process.env.PATH }))).isActive;
export const NEEDS_SANDBOX = "needs bubblewrap: apt install bubblewrap";

/** As much of a platform as commands and tools need, which is no database. */
export function commandPlatform(variables: Record<string, string> = {}) {
  const env = readEnvironment(scrubbedVariables(variables));
  fs.mkdirSync(env.home, { recursive: true });
  return { env };
}

export function toolControl(signal = new AbortController().signal) {
  return { signal, onActivity: () => undefined };
}

export function testWorkspace(directory: string, grants = {}) {
  return { directory, access: "shell", grants: grantsSchema.parse(grants), jobId: "run_test" };
}

/** Calls built-in tools by name, as an agent in `directory` would. */
export function toolCaller(directory: string, { platform = commandPlatform(), grants = {} } = {}) {
  const tools = builtinTools(platform, testWorkspace(directory, grants));
  return (name: string, input: unknown, control = toolControl()) =>
    tools.find((tool) => tool.name === name).execute(input, control);
}

/** A `sleep` that can be counted from outside, also where a sandbox gives it another process id. */
export function sleeper() {
  const command = `sleep 100.${randomInt(10 ** 9)}`;
  const running = () =>
    execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8", maxBuffer: Infinity })
      .split("\n")
      .filter((line) => line.trim() === command).length;
  return { command, running };
}
