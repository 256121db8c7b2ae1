import { Argument, type Command, Option } from "commander";
import {
  findGiven,
  share,
  toMeasuredSource,
  toTrialOptions,
  toWorkflowKey,
  type TrialFlags,
  withTrialFlags,
  WORKFLOW_ARGUMENT,
} from "@/server/cli/measure-flags";
import { libraryText, measurementPlanText, measurementText } from "@/server/cli/measurement-text";
import { carryOut, measurementCommands } from "@/server/cli/measurement-commands";
import { plain, printAnswer, table } from "@/server/cli/output";
import { toRunOptions, wholeNumber } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { describeRate, formatRate, formatTurns } from "@/server/core/measurements/measurement-text";
import type { MeasurementSummary, TrialView } from "@/server/core/measurements/measurement-view";
import type { RuntimeName } from "@/server/core/project-settings";
import { describeStatus } from "@/server/core/runs/run-status";
import { MusterError } from "@/server/core/errors";
import type { VariantOptions } from "@/server/core/measurements/measurement-options";

const GIVEN_MEASUREMENT = "its id or the address of its page, or a workflow for its latest";

interface Flags extends Omit<TrialFlags, "model" | "runtime"> {
  model?: string[];
  runtime?: RuntimeName[];
  minRate?: number;
  all?: boolean;
  withoutSkill?: boolean;
  withAndWithout?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  detach?: boolean;
}

export function register(program: Command): void {
  const measureCommand = withTrialFlags(program.command("measure"))
    .description("run a workflow several times, and say how often it works and why it fails")
    .argument("[workflow]", WORKFLOW_ARGUMENT)
    .option("--all", "measure every workflow and skill of the project, under one approval and one cap")
    .option("--without-skill", "run a skill's cases without the skill")
    .addOption(
      new Option("--with-and-without", "do both in turns, to see what a skill adds").conflicts(
        "withoutSkill",
      ),
    )
    .option("--min-rate <rate>", "exit with 1 unless this share of trials passes, such as 0.8", share)
    .option("--dry-run", "show the plan, and start nothing")
    .option("-y, --yes", "approve without asking")
    .option("--detach", "leave the work to a worker, and return at once")
    .action((workflow: string | undefined, flags: Flags, command: Command) =>
      withSession(command, { drivesOwnWork: !flags.detach }, (session) => measure(session, workflow, flags)),
    );
  measureCommand.options
    .filter(({ long }) => long === "--model" || long === "--runtime")
    .forEach(takeSeveral);

  program
    .command("measurements")
    .description("list the project's measurements, newest first")
    .argument("[workflow]", "list only this workflow's")
    .option("--limit <n>", "how many to list", wholeNumber(1, 200), 50)
    .action((given: string | undefined, { limit }: { limit: number }, command: Command) =>
      withSession(command, {}, async (session) => {
        const key =
          given === undefined
            ? { projectId: await session.projectId() }
            : await toWorkflowKey(session, given);
        const { measurements } = await session.api.measurements.list({ ...key, limit });
        printAnswer(measurements, () => measurementsTable(measurements));
      }),
    );

  program
    .command("trials")
    .description("list a measurement's trials")
    .argument("<measurement>", GIVEN_MEASUREMENT)
    .addOption(new Option("--format <format>", "write them for a spreadsheet").choices(["csv"]))
    .action((given: string, { format }: { format?: "csv" }, command: Command) =>
      withSession(command, {}, async (session) => {
        const { id, trials } = await findGiven(session, given);
        if (!format) return printAnswer(trials, () => trialsTable(trials));
        const text = await session.api.measurements.csv({ id });
        printAnswer({ format, text }, () => plain(text).trimEnd());
      }),
    );

  program
    .command("verify")
    .description("verify a measurement's unverified trials again, without rerunning their tasks")
    .argument("<measurement>", GIVEN_MEASUREMENT)
    .action((given: string, _flags: object, command: Command) =>
      withSession(command, { drivesOwnWork: true }, async (session) => {
        const { id } = await findGiven(session, given);
        await session.api.measurements.verifyAgain({ id });
        await measurementCommands.wait(session, id);
      }),
    );

  program
    .command("example")
    .description("copy a flaky workflow into the project, to try measuring")
    .addArgument(
      new Argument("[name]", "flaky-post needs no key, and browser-post is a skill that drives a browser")
        .choices(["flaky-post", "browser-post"])
        .default("flaky-post"),
    )
    .action((name: "flaky-post" | "browser-post", _flags: object, command: Command) =>
      withSession(command, {}, async (session) => {
        const example = await session.api.measurements.addExample({
          projectId: await session.projectId(),
          example: name,
        });
        const done = example.isNew ? `Added ${example.path}` : `${example.path} is already there`;
        printAnswer(example, () =>
          name === "flaky-post"
            ? `${done}. Measure it with: muster measure ${name} --runs 20`
            : `${done}. Add the server in examples/${name}/mcp.json to the project's .mcp.json, then measure it with: muster measure ${name} --runs 8`,
        );
      }),
    );
}

/** Lets an option be repeated, or list its values with commas. */
function takeSeveral(option: Option): void {
  const parseOne = option.parseArg?.bind(option);
  option.description += " (give several to measure each)";
  option.argParser<string[] | undefined>((text, earlier) => [
    ...(earlier ?? []),
    ...text.split(",").map((value) => parseOne?.(value.trim(), value) ?? value),
  ]);
}

async function measure(
  session: Session,
  workflow: string | undefined,
  { model, runtime, ...flags }: Flags,
): Promise<void> {
  const { measurements } = session.api;
  if ((workflow === undefined) !== Boolean(flags.all))
    throw new MusterError("invalid-input", "Give either a workflow or a skill to measure, or --all.");
  const source = workflow === undefined ? ({ all: true } as const) : await toMeasuredSource(workflow);
  const skill: VariantOptions["skill"] = flags.withAndWithout
    ? "both"
    : flags.withoutSkill
      ? "without"
      : undefined;
  const proposal = {
    projectId: await session.projectId(),
    workflow: source,
    ...toTrialOptions(flags),
    minRate: flags.minRate,
    models: model,
    runtimes: runtime,
    skill,
    argsText: flags.args,
    options: toRunOptions(flags),
    approve: flags.yes,
  };
  if (flags.dryRun) {
    const plan = await measurements.preview(proposal);
    return printAnswer(plan, () => measurementPlanText(plan.workflow, plan).trimEnd());
  }
  const measurement = await carryOut(session, await measurements.propose(proposal), flags);
  if (measurement.peerIds.length === 0) return printAnswer(measurement, () => measurementText(measurement));
  const peers = await Promise.all(measurement.peerIds.map((id) => measurements.get({ id })));
  printAnswer(peers, () => {
    if (measurement.isInLibrary) return libraryText(measurement.peers);
    const [one, other, more] = peers;
    const isPair = one && other?.withoutSkill && !more && other.runs > 0;
    const hint = isPair ? [`To see which cases the skill helps: muster compare ${other.id} ${one.id}`] : [];
    return [...peers.map(measurementText), ...hint].join("\n\n");
  });
}

function measurementsTable(measurements: MeasurementSummary[]): string {
  if (measurements.length === 0) return 'No measurements yet. Start one with "muster measure".';
  const rows = measurements.map((measurement) => [
    measurement.id,
    [measurement.workflow, measurement.variant && `(${measurement.variant})`].filter(Boolean).join(" "),
    describeStatus(measurement.status),
    measurement.runs === 0 ? "" : describeRate(measurement),
    new Date(measurement.createdAt).toLocaleString(),
  ]);
  return table([["ID", "WORKFLOW", "STATUS", "SUCCESS", "PROPOSED"], ...rows]);
}

function trialsTable(trials: TrialView[]): string {
  if (trials.length === 0) return "It has no trials.";
  const rows = trials.map((trial) => [
    String(trial.index),
    trial.fixture ?? "",
    trial.outcome ?? "running",
    formatRate(trial.score),
    trial.category ?? "",
    formatDuration(trial.durationMs),
    formatTurns(trial.turns),
    formatUsd(trial.costUsd),
    trial.runId ?? "",
  ]);
  return table([
    ["#", "FIXTURE", "OUTCOME", "SCORE", "CATEGORY", "DURATION", "TURNS", "COST", "RUN"],
    ...rows,
  ]);
}
