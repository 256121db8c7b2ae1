import fs from "node:fs/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { confirm, hasTerminal } from "@/server/cli/confirm";
import {
  share,
  toMeasuredSource,
  toTrialOptions,
  type TrialFlags,
  withTrialFlags,
} from "@/server/cli/measure-flags";
import { optimizationPlanText, optimizationText } from "@/server/cli/optimization-text";
import { optimizationCommands } from "@/server/cli/optimization-commands";
import { printAnswer, printProgress, table } from "@/server/cli/output";
import { toRunOptions, wholeNumber } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { MAX_ITERATIONS, type OptimizationOptions } from "@/server/core/optimizations/optimization-options";
import {
  DEFAULT_LOOP_OPTIONS as DEFAULTS,
  DEFAULT_MIN_GAIN,
  LOOP_METRICS,
} from "@/server/core/optimizations/optimization-rules";
import { describeStanding } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail, OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import { packagePath } from "@/server/platform/package-root";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { DEFAULT_MAX_TRIALS } from "@/server/core/tuning/search-rules";

const LISTED = 200;

interface Flags extends TrialFlags, Partial<Omit<OptimizationOptions, keyof TrialFlags>> {
  yes?: boolean;
  detach?: boolean;
}

export function register(program: Command): void {
  const rounds = wholeNumber(1, MAX_ITERATIONS);
  const command = withTrialFlags(program.command("optimize"))
    .description("measure a workflow, have an agent fix its failures, and keep the fixes that trials prove")
    .argument("<workflow>", "a workflow.md, its folder or its title")
    .option(
      "--target-rate <rate>",
      `the share of trials that must pass (default: ${DEFAULTS.targetRate})`,
      share,
    )
    .option("--max-iterations <n>", `the most fixes to try (default: ${DEFAULTS.maxIterations})`, rounds)
    .option(
      "--stagnation-limit <n>",
      `stop after this many rounds without improvement (default: ${DEFAULTS.stagnationLimit})`,
      rounds,
    )
    .addOption(
      new Option("--metric <name>", `what to improve (default: ${DEFAULTS.metric})`).choices(LOOP_METRICS),
    )
    .option(
      "--min-gain <share>",
      `the least gain worth keeping (default: ${DEFAULT_MIN_GAIN} of a figure, or any rise in success)`,
      share,
    )
    .option("--holdout <share>", "prove fixes on this share of the cases, which no fixer sees", share)
    .option(
      "--may-edit <glob>",
      "let a fix change only the files that match, from the project's root (repeatable)",
      (glob: string, earlier: string[] | undefined) => [...(earlier ?? []), glob],
    )
    .option(
      "--models <models>",
      "with --metric cost, find the cheapest of these for each phase (comma-separated, or repeated)",
      (list: string, earlier: string[] | undefined) => [...(earlier ?? []), ...toModelList(list)],
    )
    .option(
      "--max-trials <n>",
      `the most trials of that search (default: ${DEFAULT_MAX_TRIALS})`,
      wholeNumber(1, MAX_RUNS),
    )
    .option("--baseline-only", "measure and save the baseline, and fix nothing")
    .option("--quick", "one batch per round, judged by its raw rate: cheap, and unproven")
    .option("-y, --yes", "approve without asking")
    .option("--detach", "leave the work to a worker, and return at once")
    .action((workflow: string, flags: Flags, command: Command) =>
      withSession(command, { drivesOwnWork: !flags.detach }, (session) => optimize(session, workflow, flags)),
    );
  for (const option of command.options) {
    if (option.long === "--runs") option.description = `trials per batch (default: ${DEFAULTS.runs})`;
    if (option.long === "--max-cost")
      option.description = "stop at this cost, for trials and fixers together (default: the project's cap)";
  }

  program
    .command("optimizations")
    .description("list the project's optimizations, newest first")
    .action((_flags: object, command: Command) =>
      withSession(command, {}, async (session) => {
        const list = await session.api.optimizations.list({
          projectId: await session.projectId(),
          limit: LISTED,
        });
        printAnswer(list, () =>
          list.length === 0 ? 'None yet. Start one with "muster optimize".' : listText(list),
        );
      }),
    );

  program
    .command("reject")
    .description(
      "take a kept fix out of an optimization's branch and the failure catalog, or drop its adopted models",
    )
    .argument("<optimization>", "its id, or the address of its page", idOf)
    .argument("[round]", "the number of the round that kept the fix", wholeNumber(1, MAX_ITERATIONS))
    .action((id: string, round: number | undefined, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const view = await (round === undefined
          ? api.optimizations.dropModels({ id })
          : api.optimizations.reject({ id, round }));
        printAnswer(view, () => optimizationText(view));
      }),
    );

  program
    .command("skill")
    .description("print the skill file that gives a coding agent /optimize")
    .action(async () => {
      const text = await fs.readFile(packagePath("skills", "optimize", "SKILL.md"), "utf8");
      printAnswer({ name: "optimize", text }, () => text.trimEnd());
    });
}

function toModelList(list: string): string[] {
  const models = list.split(/[,\s]+/).filter(Boolean);
  if (models.length > 0) return models;
  throw new InvalidArgumentError("Name the models to try, such as local/small,local/large.");
}

async function optimize(session: Session, given: string, flags: Flags): Promise<void> {
  const { targetRate, maxIterations, stagnationLimit, metric, minGain, baselineOnly, quick } = flags;
  const workflow = await toMeasuredSource(given);
  const proposed = await session.api.optimizations.propose({
    ...{ projectId: await session.projectId(), workflow, ...toTrialOptions(flags) },
    ...{ targetRate, maxIterations, stagnationLimit, metric, minGain, baselineOnly, quick },
    ...{ holdout: flags.holdout, mayEdit: flags.mayEdit, models: flags.models, maxTrials: flags.maxTrials },
    argsText: flags.args,
    options: toRunOptions(flags),
    approve: flags.yes,
  });
  session.workId = proposed.id;
  const { id, url, status } =
    proposed.status === "awaiting-approval" ? await decide(session, proposed) : proposed;
  if (status === "running") printProgress(`Optimization ${id} started: ${url}`);
  return status === "running" && flags.detach
    ? optimizationCommands.show(session, id)
    : optimizationCommands.wait(session, id);
}

async function decide({ api }: Session, proposed: OptimizationDetail): Promise<OptimizationDetail> {
  const { id, url } = proposed;
  const plan = await api.optimizations.plan({ id });
  printProgress(optimizationPlanText(proposed, plan));
  if (!hasTerminal() || plan.blocker !== null || plan.needsSecondApprover) {
    printProgress(`It awaits approval at ${url}, or with: muster approve ${id}`);
    return proposed;
  }
  return api.optimizations[(await confirm("Start this optimization?")) ? "approve" : "decline"]({ id });
}

function listText(list: OptimizationSummary[]): string {
  const rows = list.map((view) => [
    view.id,
    view.workflow,
    `${describeStanding(view)}${view.unproven ? " (unproven)" : ""}`,
    (view.branch ?? view.phaseModels) === null ? "none" : view.adoptedBy === null ? "to adopt" : "adopted",
    new Date(view.createdAt).toLocaleString(),
  ]);
  return table([["ID", "WORKFLOW", "STATUS", "FIXES", "PROPOSED"], ...rows]);
}
