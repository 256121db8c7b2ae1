import fs from "node:fs/promises";
import path from "node:path";
import { type Command, Option } from "commander";
import {
  findGiven,
  isMeasurementId,
  toPace,
  toWorkflowKey,
  toTrialOptions,
  type TrialFlags,
  withTrialFlags,
} from "@/server/cli/measure-flags";
import { comparisonText, measurementText } from "@/server/cli/measurement-text";
import { carryOut } from "@/server/cli/measurement-commands";
import { EXIT, plain, printAnswer, printProgress } from "@/server/cli/output";
import { toRunOptions } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { MusterError } from "@/server/core/errors";
import type { Comparison, MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { fixedVerdict, MAX_RUNS_PER_SIDE } from "@/server/core/statistics/verdicts";
import { gitRoot } from "@/server/platform/git";
import { isInside, unlessMissing } from "@/server/platform/paths";
import { findProject } from "@/server/projects/project";

interface Flags extends TrialFlags {
  format?: "markdown" | "csv";
  settle?: boolean;
  base?: string;
  head?: string;
  yes?: boolean;
}

/** The options that apply to any fresh trials. The rest of a measurement's need `--base` and `--head`. */
const SETTLING_FLAGS = ["parallel", "spacing", "maxCost"];
const OWN_FLAGS = ["format", "settle", "yes"];

export function register(program: Command): void {
  const compareCommand = program
    .command("compare")
    .description("say whether a change helped: a workflow's baseline against its latest, or two measurements")
    .argument(
      "<workflow|before>",
      "a workflow, or a measurement's id. One id alone is compared with its baseline",
    )
    .argument("[after]", "a second measurement's id")
    .addOption(
      new Option("--format <format>", "write it for a pull request or a spreadsheet").choices([
        "markdown",
        "csv",
      ]),
    )
    .option("--settle", "run fresh trials of both versions, in turns, until there is a verdict")
    .option("--base <rev>", "with --head, run fresh trials of the workflow at these two commits, in turns")
    .option("--head <rev>", "the changed branch, tag, commit or pull request; exits with 1 if it regressed");
  withTrialFlags(
    compareCommand,
    `with --base, the most trials of each side (up to ${MAX_RUNS_PER_SIDE}, the default)`,
  )
    .option("-y, --yes", "approve the fresh trials without asking")
    .action((first: string, second: string | undefined, flags: Flags, command: Command) => {
      if ((flags.base ?? flags.head) !== undefined) {
        const commits = readCommits(flags, second);
        return withSession(command, { drivesOwnWork: true }, (session) =>
          compareCommits(session, first, commits, flags),
        );
      }
      checkFlags(command, flags);
      return withSession(command, { drivesOwnWork: flags.settle }, async (session) => {
        const comparison = await compare(session, first, second);
        await (flags.settle ? settle(session, comparison, flags) : print(session, comparison, flags));
      });
    });
}

function readCommits(
  { base, head, settle }: Flags,
  second: string | undefined,
): { base: string; head: string } {
  if (base !== undefined && head !== undefined && second === undefined && !settle) return { base, head };
  throw new MusterError(
    "invalid-input",
    "To compare two commits, give one workflow with both --base and --head, and without --settle.",
  );
}

function checkFlags(command: Command, flags: Flags): void {
  const given = command.options.filter((option) => option.attributeName() in flags);
  const unused = given.filter((option) => !OWN_FLAGS.includes(option.attributeName()));
  const other = unused.find((option) => !SETTLING_FLAGS.includes(option.attributeName()));
  if (other) throw new MusterError("invalid-input", `${other.long ?? ""} needs --base and --head.`);
  if (unused.length > 0 && !flags.settle)
    throw new MusterError("invalid-input", "--parallel, --spacing and --max-cost need --settle.");
}

async function compareCommits(
  session: Session,
  workflow: string,
  commits: { base: string; head: string },
  flags: Flags,
): Promise<void> {
  const runs = Math.min(flags.runs ?? Infinity, MAX_RUNS_PER_SIDE);
  if (fixedVerdict({ passes: runs, runs }, { passes: 0, runs }).verdict === "inconclusive")
    printProgress(`Warning: --runs ${runs} is too few for any verdict but inconclusive. Give 4 or more.`);
  const projectId = await session.projectId();
  const proposed = await session.api.measurements.compareCommits({
    ...{ projectId, ...commits, ...toTrialOptions(flags) },
    workflow: await nameInProject(session, projectId, workflow),
    argsText: flags.args,
    options: toRunOptions(flags),
    approve: flags.yes,
  });
  const comparison = await carryOutSettlement(session, proposed, flags);
  if (comparison?.verdict === "regressed") process.exitCode = EXIT.failed;
}

/** Each commit has its own copy of a file, so only its path in the project is sent. */
async function nameInProject({ local }: Session, projectId: string, given: string): Promise<string> {
  const file = await unlessMissing(fs.realpath(given));
  if (file === null) return given;
  const folder = local && (await findProject(local.db, projectId)).path;
  const root = await fs.realpath(folder ?? (await gitRoot(process.cwd())) ?? process.cwd());
  if (isInside(root, file)) return path.relative(root, file) || ".";
  throw new MusterError(
    "invalid-input",
    `${given} is outside the project, so neither commit has it. Name a workflow that is committed.`,
  );
}

async function compare(session: Session, first: string, second: string | undefined): Promise<Comparison> {
  const { measurements } = session.api;
  if (second === undefined && !isMeasurementId(first))
    return measurements.compare(await toWorkflowKey(session, first));
  const given = await findGiven(session, first);
  if (second !== undefined)
    return measurements.compare({ beforeId: given.id, afterId: (await findGiven(session, second)).id });
  const { projectId, workflow, rivalId } = given;
  const beforeId = rivalId ?? (await measurements.baseline({ projectId, workflow })).id;
  return measurements.compare({ beforeId, afterId: given.id });
}

async function settle(session: Session, { before, after }: Comparison, flags: Flags): Promise<void> {
  const { measurements } = session.api;
  const proposed = await measurements.settle({
    ...{ beforeId: before.id, afterId: after.id, ...toPace(flags) },
    maxCostUsd: flags.maxCost,
    approve: flags.yes,
  });
  await carryOutSettlement(session, proposed, flags);
}

/** Prints the comparison, or else the measurement that did not complete. */
async function carryOutSettlement(
  session: Session,
  proposed: MeasurementDetail,
  flags: Flags,
): Promise<Comparison | null> {
  const settled = await carryOut(session, proposed, {});
  if (settled.status !== "completed" || settled.rivalId === null) {
    printAnswer(settled, () => measurementText(settled));
    return null;
  }
  const comparison = await session.api.measurements.compare({
    beforeId: settled.rivalId,
    afterId: settled.id,
  });
  await print(session, comparison, flags);
  return comparison;
}

async function print({ api }: Session, comparison: Comparison, { format }: Flags): Promise<void> {
  if (!format) return printAnswer(comparison, () => comparisonText(comparison));
  const { before, after } = comparison;
  const text = await api.measurements.exportComparison({ beforeId: before.id, afterId: after.id, format });
  printAnswer({ ...comparison, format, text }, () => plain(text).trimEnd());
}
