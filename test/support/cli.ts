import { spawn } from "node:child_process";
import path from "node:path";
import { expect, onTestFinished } from "vitest";

export const MUSTER = path.resolve("server/launcher/muster.mjs");

/** Starts the real program. It is killed when the test ends, if it still runs. */
export function startMuster(args: string[], { cwd, variables }: { cwd?: string; variables: object }) {
  const child = spawn(process.execPath, [MUSTER, ...args], { cwd, env: { ...variables } });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const exited = new Promise<typeof output & { status: number | null }>((resolve) =>
    child.on("close", (status) => resolve({ ...output, status })),
  );
  const kill = (signal: NodeJS.Signals = "SIGKILL") => (child.kill(signal), exited);
  onTestFinished(async () => void (await kill()));
  return { child, output, exited, kill };
}

/** `muster <args> --json`, run to its end. */
export function commandLine(cwd: string, variables: object, { input = "" } = {}) {
  return async (...args: string[]) => {
    const { child, exited } = startMuster([...args, "--json"], { cwd, variables });
    child.stdin.on("error", () => {}).end(input);
    const { status, stdout, stderr } = await exited;
    return { status, stderr, json: JSON.parse(stdout) };
  };
}

export async function startWorkerProcess(variables: object, args: string[] = []) {
  const worker = startMuster(["worker", ...args], { variables });
  await expect.poll(() => worker.output.stderr).toContain("is ready");
  return { ...worker, url: /http:\S+/.exec(worker.output.stderr)?.[0] };
}
