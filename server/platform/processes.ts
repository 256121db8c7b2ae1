import fs from "node:fs/promises";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { MusterError } from "@/server/core/errors";
import { AwakeTimer } from "./awake-time";
import { BoundedText } from "./bounded-text";
import { type SandboxGrants, sandboxArguments } from "./command-sandbox";
import { AGENT_MARKER } from "./command-variables";
import type { Environment, Variables } from "./environment";
import { unlessMissing } from "./paths";
import type { Platform } from "./platform";
import { ancestorHasVariable } from "./process-table.mjs";
import { endProcessTrees, type ProcessTree, SHELL, startProcessTree } from "./process-tree";

/** Linux takes at most 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 120_000;
const DEFAULT_OUTPUT_LENGTH = 30_000;
/** Only a process that could not be ended keeps the output open after its tree has gone. */
const DRAIN_MS = 5000;
const LAST_OUTPUT_MS = 300;

export interface CommandOptions {
  /** Text is run by bash, or by sh where there is no bash. An array is a program and its arguments. */
  command: string | string[];
  directory: string;
  /** The whole environment: `agentVariables` for an agent's command, `workflowVariables` for the user's own. */
  variables: Variables;
  jobId: string;
  timeoutMs?: number;
  signal: AbortSignal;
  /** Gets everything that is printed, however much that is. */
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
  /** Confines the command to its folder and these grants, where the system has a sandbox. */
  sandbox?: SandboxGrants;
  /** In characters, for each text of the result. */
  maxOutputLength?: number;
  /** If it exits with 0, what it started in the background goes on until `endCommandsOf` its job. */
  keepsBackground?: boolean;
}

export interface CommandResult {
  ending: "exited" | "timed-out" | "aborted";
  /** Null when a signal ended the command, or it was cut short. */
  exitCode: number | null;
  /** Both streams, in the order they arrived. */
  output: string;
  stdout: string;
  stderr: string;
  isTruncated: boolean;
  /** Only with `keepsBackground`. */
  hasLeftRunning?: boolean;
}

/** Runs a command without input. Resolves once it, and all that it started, is gone; also after an abort. */
export async function runCommand(
  { env }: Pick<Platform, "env">,
  options: CommandOptions,
): Promise<CommandResult> {
  const { command, directory, variables, jobId, sandbox } = options;
  await checkCommand([command].flat().join(" "), directory);
  const confinement = sandbox ? await sandboxArguments(env, { directory, jobId, grants: sandbox }) : [];
  if (options.signal.aborted) {
    return { ending: "aborted", exitCode: null, output: "", stdout: "", stderr: "", isTruncated: false };
  }
  // With a socket for input, programs such as ripgrep would search that in place of the folder.
  const withoutInput = ["/bin/sh", "-c", 'exec "$@" </dev/null', "sh"];
  // Through `exec`, a program that is missing gives 127, as it does in a shell.
  const program =
    typeof command === "string" ? [SHELL, "-c", command] : ["/bin/sh", "-c", 'exec "$@"', "sh", ...command];
  const argv = [...withoutInput, ...confinement, ...program];
  const tree = await startProcessTree(env, { argv, directory, variables, jobId });

  const newText = (): BoundedText => new BoundedText(options.maxOutputLength ?? DEFAULT_OUTPUT_LENGTH);
  const texts = { output: newText(), stdout: newText(), stderr: newText() };
  for (const stream of ["stdout", "stderr"] as const) {
    tree.child[stream].setEncoding("utf8").on("data", (text: string) => {
      texts.output.append(text);
      texts[stream].append(text);
      options.onOutput?.(text, stream);
    });
  }

  const ending = await firstEnding(tree, options);
  const mayLeave = options.keepsBackground && ending === "exited" && (await tree.exitCode) === 0;
  const hasLeftRunning = mayLeave && (await leaveRunning(tree));
  if (!hasLeftRunning) {
    await tree.end();
    await Promise.all([drain(tree.child.stdout), drain(tree.child.stderr)]);
  }
  return {
    ...(hasLeftRunning && { hasLeftRunning }),
    ending,
    exitCode: ending === "exited" ? await tree.exitCode : null,
    output: texts.output.toString(),
    stdout: texts.stdout.toString(),
    stderr: texts.stderr.toString(),
    isTruncated: texts.output.isTruncated,
  };
}

/** Ends what an earlier holder of the job, dead or frozen, left running on this machine. */
export function endCommandsOf(env: Environment, jobId: string): Promise<void> {
  return endProcessTrees(env, jobId);
}

/** Whether an agent's command started this process, even if the environment was cleared on the way. */
export function isInsideAgentCommand(env: Environment): boolean {
  return env.variables[AGENT_MARKER] !== undefined || ancestorHasVariable(AGENT_MARKER);
}

async function checkCommand(command: string, directory: string): Promise<void> {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new MusterError("too-large", "A command can be at most 120 kB. Put it in a file and run that.");
  }
  if (command.includes("\0"))
    throw new MusterError("invalid-input", "A command cannot hold a NUL character.");
  if (!(await unlessMissing(fs.stat(directory)))?.isDirectory()) {
    throw new MusterError("not-found", `The command cannot run, because the folder ${directory} is missing.`);
  }
}

function firstEnding(
  tree: ProcessTree,
  { timeoutMs, signal }: CommandOptions,
): Promise<CommandResult["ending"]> {
  return new Promise((resolve) => {
    const finish = (ending: CommandResult["ending"]): void => {
      timer.clear();
      signal.removeEventListener("abort", onAbort);
      resolve(ending);
    };
    const onAbort = (): void => finish("aborted");
    const timer = new AwakeTimer(timeoutMs ?? Infinity, () => finish("timed-out"));
    signal.addEventListener("abort", onAbort);
    if (signal.aborted) onAbort();
    void tree.exitCode.then(() => finish("exited"));
  });
}

async function leaveRunning(tree: ProcessTree): Promise<boolean> {
  const streams = [tree.child.stdout, tree.child.stderr];
  const options = { writable: false, signal: AbortSignal.timeout(LAST_OUTPUT_MS) };
  await Promise.allSettled(streams.map((stream) => finished(stream, options)));
  if (!tree.leaveRunning()) return false;
  // A server whose output nobody reads would block.
  for (const stream of streams) stream.removeAllListeners("data").resume();
  return true;
}

async function drain(stream: Readable): Promise<void> {
  await finished(stream, { writable: false, signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => undefined);
  stream.destroy();
}
