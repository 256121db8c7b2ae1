import type { Command } from "commander";
import {
  toMeasuredSource,
  toTrialOptions,
  type TrialFlags,
  withTrialFlags,
  WORKFLOW_ARGUMENT,
} from "@/server/cli/measure-flags";
import { measurementText } from "@/server/cli/measurement-text";
import { carryOut } from "@/server/cli/measurement-commands";
import { printAnswer } from "@/server/cli/output";
import { runCommands } from "@/server/cli/run-commands";
import { toRunOptions } from "@/server/cli/run-flags";
import { occurrencesText, schedulesText, scheduleText } from "@/server/cli/schedule-text";
import { type Session, withSession } from "@/server/cli/session";

const ID = "as `muster schedule list` shows it";

interface AddFlags extends TrialFlags {
  cron: string;
  timezone?: string;
  followLatest?: boolean;
  run?: boolean;
  incremental?: boolean;
}

export function register(program: Command): void {
  const schedule = program.command("schedule").description("measure or run a workflow at set times");
  const addCommand = schedule
    .command("add")
    .description("approve a workflow as it is now, to be measured or run at set times")
    .argument("<workflow>", WORKFLOW_ARGUMENT)
    .requiredOption("--cron <expression>", 'minute, hour, day, month and weekday, as in "0 9 * * 1-5"')
    .option("--timezone <zone>", "such as Europe/Berlin (default: this machine's)")
    .option("--run", "run it once each time, and tell only of new findings and failures")
    .option("--incremental", "with --run, take earlier answers whose agents would see the same files")
    .option("--follow-latest", "run a changed workflow without a new approval")
    .option("-y, --yes", "has no effect: adding a schedule is its approval");
  withTrialFlags(addCommand).action((workflow: string, flags: AddFlags, command: Command) =>
    withSession(command, {}, (session) => add(session, workflow, flags)),
  );

  schedule
    .command("list")
    .description("list the project's schedules")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async (session) => {
        const schedules = await session.api.schedules.list({ projectId: await session.projectId() });
        printAnswer(schedules, () => schedulesText(schedules));
      }),
    );

  const about = (name: string, description: string, act: (session: Session, id: string) => Promise<void>) =>
    schedule
      .command(name)
      .description(description)
      .argument("<id>", ID)
      .action((id: string, _flags: unknown, command: Command) =>
        withSession(command, {}, (session) => act(session, id)),
      );

  about("show", "show a schedule and its latest occurrences", async ({ api }, id) => {
    const [found, occurrences] = await Promise.all([
      api.schedules.get({ id }),
      api.schedules.occurrences({ id }),
    ]);
    printAnswer(
      { ...found, occurrences },
      () => `${scheduleText(found)}\n\n${occurrencesText(found, occurrences)}`,
    );
  });
  for (const [verb, description] of [
    ["pause", "stop firing until it is resumed"],
    ["resume", "fire again, from its next time on"],
  ] as const) {
    about(verb, description, async ({ api }, id) => {
      const changed = await api.schedules[verb]({ id });
      printAnswer(changed, () => scheduleText(changed));
    });
  }
  about("remove", "remove a schedule, and keep its measurements and runs", async ({ api }, id) => {
    await api.schedules.remove({ id });
    printAnswer({ id, removed: true }, () => `Removed ${id}.`);
  });

  schedule
    .command("run")
    .description("fire now, besides the set times")
    .argument("<id>", ID)
    .option("--detach", "leave the work to a worker, and return at once")
    .action((id: string, flags: { detach?: boolean }, command: Command) =>
      withSession(command, { drivesOwnWork: !flags.detach }, async (session) => {
        const work = await session.api.schedules.runNow({ id });
        session.workId = work.id;
        if (!("trials" in work)) return runCommands[flags.detach ? "show" : "wait"](session, work.id);
        const measurement = await carryOut(session, work, flags);
        printAnswer(measurement, () => measurementText(measurement));
      }),
    );
}

async function add(session: Session, workflow: string, flags: AddFlags): Promise<void> {
  const source = await toMeasuredSource(workflow);
  const added = await session.api.schedules.add({
    projectId: await session.projectId(),
    workflow: source,
    ...toTrialOptions(flags),
    kind: flags.run ? "run" : "measurement",
    incremental: flags.incremental,
    cron: flags.cron,
    timezone: flags.timezone ?? localZone(),
    followsLatest: flags.followLatest,
    argsText: flags.args,
    options: toRunOptions(flags),
  });
  printAnswer(
    added,
    () => `${scheduleText(added)}\n\nIt fires while "muster serve" or "muster worker" runs.`,
  );
}

/** With a TZ that it does not know, Node keeps UTC and names no zone, or this one. */
function localZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}
