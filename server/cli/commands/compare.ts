import { type Command, Option } from "commander";
import {
  findGiven,
  isMeasurementId,
  type PaceFlags,
  toPace,
  toWorkflowKey,
  withPaceFlags,
} from "@/server/cli/measure-flags";
import { comparisonText, measurementText } from "@/server/cli/measurement-text";
import { carryOut } from "@/server/cli/measurement-commands";
import { plain, printAnswer } from "@/server/cli/output";
import { amount } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { MusterError } from "@/server/core/errors";
import type { Comparison } from "@/server/core/measurements/measurement-view";

interface Flags extends PaceFlags {
  format?: "markdown" | "csv";
  settle?: boolean;
  maxCost?: number;
  yes?: boolean;
}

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
    .option("--settle", "run fresh trials of both versions, in turns, until there is a verdict");
  withPaceFlags(compareCommand)
    .option("--max-cost <usd>", "stop settling at this cost (default: the project's cap)", amount)
    .option("-y, --yes", "approve settling without asking")
    .action((first: string, second: string | undefined, flags: Flags, command: Command) => {
      if (!flags.settle && (flags.parallel ?? flags.spacing ?? flags.maxCost) !== undefined)
        throw new MusterError("invalid-input", "--parallel, --spacing and --max-cost need --settle.");
      return withSession(command, { drivesOwnWork: flags.settle }, async (session) => {
        const comparison = await compare(session, first, second);
        await (flags.settle ? settle(session, comparison, flags) : print(session, comparison, flags));
      });
    });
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
  const settled = await carryOut(session, proposed, {});
  if (settled.status !== "completed" || settled.rivalId === null)
    return printAnswer(settled, () => measurementText(settled));
  await print(session, await measurements.compare({ beforeId: settled.rivalId, afterId: settled.id }), flags);
}

async function print({ api }: Session, comparison: Comparison, { format }: Flags): Promise<void> {
  if (!format) return printAnswer(comparison, () => comparisonText(comparison));
  const { before, after } = comparison;
  const text = await api.measurements.exportComparison({ beforeId: before.id, afterId: after.id, format });
  printAnswer({ ...comparison, format, text }, () => plain(text).trimEnd());
}
