import { statSync } from "node:fs";
import path from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { ACCESS_LEVELS, type Access } from "@/server/core/agents/access";
import { MusterError } from "@/server/core/errors";
import { RUNTIME_NAMES, type RuntimeName } from "@/server/core/project-settings";
import { argsWarning } from "@/server/core/runs/args-warning";
import {
  MAX_AGENTS,
  MAX_CONCURRENCY,
  MAX_QUOTA_WAIT_MS,
  RUN_DEFAULTS,
  type RunOptions,
} from "@/server/core/runs/run-options";
import { readDurationMs } from "@/server/definitions/workflow-md/typed-text";
import type { WorkflowSource } from "@/server/definitions/workflows/load-workflow";
import { plain, printProgress } from "./output";

export interface ResumeFlags {
  model?: string;
  phaseModel?: Record<string, string>;
  maxAgents?: number;
  maxCost?: number;
  waitForQuota?: number;
}

export interface RunFlags extends ResumeFlags {
  args?: string;
  runtime?: RuntimeName;
  concurrency?: number;
  idleTimeout?: number;
  deadline?: number;
  maxTurns?: number;
  tokenBudget?: number;
  access?: Access;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** A number that is not negative, such as seconds or dollars. */
export function amount(text: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text)) return Number(text.replace("$", ""));
  throw new InvalidArgumentError("Give a number that is not negative, such as 2 or 0.5.");
}

function phaseModel(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, phase, model] = /^(.+)=(.+)$/s.exec(text) ?? [];
  if (phase === undefined || model === undefined)
    throw new InvalidArgumentError("Write it as PHASE=provider/model.");
  return { ...earlier, [phase]: model };
}

/** Not for measurements, whose trials never wait. */
export function quotaWaitOption(): Option {
  return new Option(
    "--wait-for-quota <duration>",
    "when a quota is spent, wait up to this long for its reset, such as 6h (default: pause)",
  ).argParser((text) => {
    // A bare number could mean seconds or hours.
    const waitMs = /[a-z]|^0$/i.test(text) ? readDurationMs(text) : null;
    if (waitMs !== null && waitMs <= MAX_QUOTA_WAIT_MS) return waitMs;
    throw new InvalidArgumentError(
      "Give a duration of up to 31 days, such as 30m, 6h or 2d, or 0 for no wait.",
    );
  });
}

export function withResumeFlags(command: Command): Command {
  return command
    .option("--model <model>", "the run's model, as provider/model")
    .option(
      "--phase-model <phase=model>",
      "the model of one phase, whatever the script names (repeatable)",
      phaseModel,
    )
    .option(
      "--max-agents <n>",
      `pause after this many agents (default: ${RUN_DEFAULTS.maxAgents})`,
      wholeNumber(1, MAX_AGENTS),
    )
    .option("--max-cost <usd>", "pause at this cost (default: the project's cap)", amount);
}

export function withRunFlags(command: Command): Command {
  const { concurrency, idleTimeoutMs, deadlineMs, maxTurns } = RUN_DEFAULTS;
  return withResumeFlags(
    command.option("--args <text>", "the script's input: a JSON object or array, or plain text"),
  )
    .addOption(new Option("--runtime <name>", "the program that runs agents").choices(RUNTIME_NAMES))
    .addOption(
      new Option("--access <level>", "what agents may do (default: the project's)").choices(ACCESS_LEVELS),
    )
    .option("--concurrency <n>", `agents at once (default: ${concurrency})`, wholeNumber(1, MAX_CONCURRENCY))
    .option(
      "--idle-timeout <seconds>",
      `fail an agent that is silent this long (default: ${idleTimeoutMs / 1000})`,
      amount,
    )
    .option(
      "--deadline <seconds>",
      `fail an agent that works this long (default: ${deadlineMs / 1000})`,
      amount,
    )
    .option("--max-turns <n>", `model calls per agent (default: ${maxTurns})`, wholeNumber(1, 10_000))
    .option("--token-budget <n>", "the script's budget.total, in output tokens", wholeNumber(1, 1e12))
    .hook("preAction", warnOfArgs);
}

/** A plan has this warning too, so it is only for a command that shows none. */
function warnOfArgs(command: Command): void {
  const { args, yes, dryRun } = command.opts<{ args?: string; yes?: boolean; dryRun?: boolean }>();
  const showsPlan = command.options.some(({ long }) => long === "--yes") && !yes && !dryRun;
  const warning = argsWarning(args);
  if (warning !== null && !showsPlan) printProgress(`Warning: ${plain(warning)}`);
}

export function toRunOptions(flags: RunFlags): RunOptions {
  const { model, runtime, access, concurrency, maxAgents, maxTurns, tokenBudget } = flags;
  const inMs = (seconds: number | undefined): number | undefined => seconds && seconds * 1000;
  return {
    model,
    runtime,
    access,
    concurrency,
    maxAgents,
    maxTurns,
    tokenBudget,
    phaseModels: flags.phaseModel,
    maxCostUsd: flags.maxCost,
    waitForQuotaMs: flags.waitForQuota,
    idleTimeoutMs: inMs(flags.idleTimeout),
    deadlineMs: inMs(flags.deadline),
  };
}

/** A file is read here, so that a remote server gets its text. Anything else is a saved workflow's name. */
export async function toWorkflowSource(fileOrName: string): Promise<WorkflowSource> {
  const file = path.resolve(fileOrName);
  const isFile = /[\\/].*\.m?js$/i.test(fileOrName) || statSync(file, { throwIfNoEntry: false })?.isFile();
  if (!isFile) return { name: fileOrName };
  if (/\.(md|markdown)$/i.test(file))
    throw new MusterError(
      "invalid-input",
      `${fileOrName} is not a script. To run a workflow.md once: muster measure ${fileOrName} --runs 1`,
    );
  const { readScriptFile } = await import("@/server/definitions/workflows/saved-workflows");
  return { script: (await readScriptFile(file)).source, path: file };
}
