import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { findGiven } from "@/server/cli/measure-flags";
import { failuresText, roadmapText } from "@/server/cli/measurement-text";
import { measurementCommands } from "@/server/cli/measurement-commands";
import { printAnswer, table } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { CATEGORIES, type Category, parseCategory } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { gitRoot } from "@/server/platform/git";

interface Flags {
  trial?: number[];
  as?: Category;
  askModel?: boolean;
}

export function register(program: Command): void {
  program
    .command("categorize")
    .description("say why trials failed, and what to repair first")
    .argument(
      "[measurement]",
      'a measurement, a run, or a workflow for its latest. Without one, JSON Lines of {"message"} are read from standard input',
    )
    .option("--trial <numbers>", "the trials to correct, such as 2,5", trialNumbers)
    .option("--as <category>", "the category that they should have", category)
    .option(
      "--ask-model",
      "ask a model about the failures where the rules are unsure, at the measurement's cost",
    )
    .action((given: string | undefined, flags: Flags, command: Command) => {
      if (!flags.trial !== !flags.as || (flags.as && given === undefined))
        throw new MusterError("invalid-input", "A correction needs a measurement, --trial and --as.");
      const isRun = /^run_[0-9a-z]{14}$/.test(idOf(given ?? "")) && !flags.as;
      if (flags.askModel && (given === undefined || isRun || flags.as))
        throw new MusterError("invalid-input", "--ask-model needs a measurement, and takes no correction.");
      if (given === undefined)
        return categorizeInput(command.optsWithGlobals<{ project?: string }>().project);
      return withSession(command, { drivesOwnWork: flags.askModel }, (session) =>
        isRun ? categorizeRun(session, idOf(given)) : categorizeTrials(session, given, flags),
      );
    });
}

function trialNumbers(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map((number) => wholeNumber(1, MAX_RUNS)(number.trim()))];
}

function category(text: string): Category {
  const named = parseCategory(text);
  if (named) return named;
  throw new InvalidArgumentError(`Give one of ${CATEGORIES.join(", ")}.`);
}

async function categorizeTrials(
  session: Session,
  given: string,
  { trial, as, askModel }: Flags,
): Promise<void> {
  const found = await findGiven(session, given);
  if (askModel) {
    await session.api.measurements.askModel({ id: found.id });
    return measurementCommands.wait(session, found.id);
  }
  const measurement =
    trial && as
      ? await session.api.measurements.correctCategory({ id: found.id, indexes: trial, category: as })
      : found;
  printAnswer(measurement, () => failuresText(measurement) || "It has no failed trial on record.");
}

async function categorizeRun({ api }: Session, id: string): Promise<void> {
  const answer = await api.measurements.runFailures({ id });
  printAnswer(
    answer,
    () => roadmapText(answer.roadmap, ({ label }) => label) || "No agent of this run failed.",
  );
}

/** It needs no database, so that it can stand in a pipe anywhere. */
async function categorizeInput(project: string | undefined): Promise<void> {
  if (process.stdin.isTTY) {
    throw new MusterError(
      "invalid-input",
      'Name a measurement, or pipe in lines such as {"message": "401 Unauthorized"}.',
    );
  }
  const { categorizeLines } = await import("@/server/measurements/categorize-lines");
  const directory = project === undefined ? ((await gitRoot(process.cwd())) ?? ".") : path.resolve(project);
  const found = await categorizeLines(process.stdin, directory);
  printAnswer(found, () => table(found.map(({ category: name, evidence }) => [name, evidence])));
}
