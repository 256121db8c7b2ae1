import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import {
  DEFAULT_RUNS,
  MAX_PARALLEL,
  MAX_RUNS,
  type TrialOptions,
} from "@/server/core/measurements/measurement-options";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import type { WorkflowKey } from "@/server/measurements/read-measurement";
import type { MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import { amount, type RunFlags, toWorkflowSource, wholeNumber, withRunFlags } from "./run-flags";
import type { Session } from "./session";
import { idOf } from "./work";

export const WORKFLOW_ARGUMENT = "a script, a workflow.md, a SKILL.md, the folder of either or a saved name";

interface PaceFlags {
  parallel?: number;
  spacing?: number;
}

export interface TrialFlags extends RunFlags, PaceFlags {
  runs?: number;
  worktree?: boolean;
  categorizeWithModel?: boolean;
  judgeModel?: string;
}

/** A share of trials, as 0.8 or 80%. */
export function share(text: string): number {
  const [, digits, percent] = /^(\d+\.?\d*|\.\d+)(%?)$/.exec(text) ?? [];
  const value = Number(percent ? `${digits ?? ""}e-2` : digits);
  if (value <= 1) return value;
  throw new InvalidArgumentError("Give a share from 0 to 1, such as 0.8, or a percentage, such as 80%.");
}

function withPaceFlags(command: Command): Command {
  return command
    .option("--parallel <n>", "trials at once (default: 1)", wholeNumber(1, MAX_PARALLEL))
    .option("--spacing <seconds>", "wait this long between trials", amount);
}

/** The options of every command that runs trials, with those of a run. */
export function withTrialFlags(
  command: Command,
  runsHelp = `how many trials (default: ${DEFAULT_RUNS})`,
): Command {
  command.option("--runs <n>", runsHelp, wholeNumber(1, MAX_RUNS));
  withPaceFlags(command)
    .option("--worktree", "give each trial a git worktree of its own")
    .option("--judge-model <model>", "the model that judges and verifies (default: the project's model)")
    .option("--categorize-with-model", "ask a model about the failures where the rules are unsure");
  const cap = withRunFlags(command).options.find(({ long }) => long === "--max-cost");
  if (cap) cap.description = "stop at this cost, for all trials together (default: the project's cap)";
  return command;
}

export function toPace({ parallel, spacing }: PaceFlags): { parallel?: number; spacingMs?: number } {
  return { parallel, spacingMs: spacing && spacing * 1000 };
}

export function toTrialOptions(flags: TrialFlags): Partial<Omit<TrialOptions, "minRate">> {
  const { runs, worktree, categorizeWithModel, judgeModel } = flags;
  return { runs, worktree, categorizeWithModel, judgeModel, ...toPace(flags) };
}

/** A file is read here, so that a remote server gets its text. Anything else is looked up in the project. */
export async function toMeasuredSource(workflow: string): Promise<MeasuredSource> {
  const { markdownFileAt } = await import("@/server/definitions/workflows/workflow-files");
  const file = await markdownFileAt(path.resolve(workflow));
  if (file === null) return toWorkflowSource(workflow);
  const { readDefinitionFile } = await import("@/server/definitions/workflows/definition-files");
  return { markdown: await readDefinitionFile(file), path: file };
}

export async function toWorkflowKey(session: Session, given: string): Promise<WorkflowKey> {
  const projectId = await session.projectId();
  const workflow = await toMeasuredSource(given);
  return { projectId, workflow: await session.api.measurements.nameOf({ projectId, workflow }) };
}

export function isMeasurementId(text: string): boolean {
  return /^measurement_[0-9a-z]{14}$/.test(idOf(text));
}

/** The measurement with this id or address, or else that workflow's latest. */
export async function findGiven(session: Session, given: string): Promise<MeasurementDetail> {
  const { measurements } = session.api;
  if (isMeasurementId(given)) return measurements.get({ id: idOf(given) });
  return measurements.latest(await toWorkflowKey(session, given));
}
