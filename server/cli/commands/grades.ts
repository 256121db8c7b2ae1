import { type Command, Option } from "commander";
import { findGiven } from "@/server/cli/measure-flags";
import { gradesText, gridText } from "@/server/cli/grades-text";
import { paragraphs } from "@/server/cli/measurement-text";
import { plain, printAnswer } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { MusterError } from "@/server/core/errors";
import { gridOf } from "@/server/core/measurements/cases";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { describeAgreement, describeRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, TrialView } from "@/server/core/measurements/measurement-view";

const GIVEN_MEASUREMENT = "its id or the address of its page, or a workflow for its latest";
const VERDICTS = { holds: true, fails: false, judge: null };

interface ReviewFlags {
  trial: number;
  criterion?: number;
  as: keyof typeof VERDICTS;
  note?: string;
}

interface CaseFlags {
  id?: string;
  notes?: string;
  keepResult?: boolean;
  commit: boolean;
}

export function register(program: Command): void {
  const trialNumber = wholeNumber(1, MAX_RUNS);
  program
    .command("grades")
    .description("show a measurement's cases by criteria, or one trial's verdicts with their reasons")
    .argument("<measurement>", GIVEN_MEASUREMENT)
    .option("--trial <number>", "the trial to show", trialNumber)
    .action((given: string, { trial }: { trial?: number }, command: Command) =>
      withSession(command, {}, async (session) => {
        const measurement = await findGiven(session, given);
        if (trial !== undefined) {
          const found = trialOf(measurement, trial);
          return printAnswer(found, () => gradesText(found));
        }
        const { agreement, trials } = measurement;
        const grid = gridOf(trials);
        printAnswer({ ...grid, agreement }, () => paragraphs(gridText(grid), describeAgreement(agreement)));
      }),
    );

  program
    .command("overrule")
    .description("give your own verdict in place of the judge's, or confirm it")
    .argument("<measurement>", GIVEN_MEASUREMENT)
    .requiredOption("--trial <number>", "the trial", trialNumber)
    .option(
      "--criterion <number>",
      'as "muster grades --trial" numbers them, if the judge decided several',
      trialNumber,
    )
    .addOption(
      new Option("--as <verdict>", "your verdict, or judge to take it back")
        .choices(Object.keys(VERDICTS))
        .makeOptionMandatory(),
    )
    .option("--note <text>", "why")
    .action((given: string, { trial: index, criterion, as, note }: ReviewFlags, command: Command) =>
      withSession(command, {}, async (session) => {
        const { id } = await findGiven(session, given);
        const reviewed = await session.api.measurements.review({
          id,
          index,
          criterion,
          note,
          holds: VERDICTS[as],
        });
        printAnswer(reviewed, () =>
          paragraphs(
            gradesText(trialOf(reviewed, index)),
            `Success: ${describeRate(reviewed)}`,
            describeAgreement(reviewed.agreement),
          ),
        );
      }),
    );

  program
    .command("save-case")
    .description("add a run's args and commit to a workflow.md, as a case for later measurements")
    .argument("<run>", "its id or the address of its page")
    .argument(
      "[workflow]",
      "a workflow.md's title, or its path in the project (default: the one that runs this script)",
    )
    .option("--id <name>", "the case's ID")
    .option("--notes <text>", "what the judge should know, such as the right answer")
    .option("--keep-result", "give the judge this run's result, as an example of a good one")
    .option("--no-commit", "run the case on the files as they are at the time")
    .action((run: string, workflow: string | undefined, flags: CaseFlags, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const saved = await api.measurements.saveCase({
          ...{ id: idOf(run), workflow, caseId: flags.id, notes: flags.notes },
          ...{ keepsResult: flags.keepResult, pinsCommit: flags.commit },
        });
        const done = `${saved.isNewFile ? "Created" : "Changed"} ${saved.path}, with the case ${saved.caseId}.`;
        printAnswer(saved, () =>
          plain([done, ...saved.warnings, `Measure it with: muster measure ${saved.path}`].join("\n")),
        );
      }),
    );
}

function trialOf({ id, trials }: MeasurementDetail, index: number): TrialView {
  const trial = trials.find((candidate) => candidate.index === index);
  if (trial) return trial;
  throw new MusterError("not-found", `${id} has no trial ${index}. "muster trials ${id}" lists them.`);
}
