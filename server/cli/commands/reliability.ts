import type { Command } from "commander";
import { toWorkflowKey } from "@/server/cli/measure-flags";
import { printAnswer, table } from "@/server/cli/output";
import { amount } from "@/server/cli/run-flags";
import { withSession } from "@/server/cli/session";
import { sparkline } from "@/server/cli/sparkline";
import { MusterError } from "@/server/core/errors";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import {
  describeCause,
  describeOtherEndings,
  REAL_RUN_DAYS,
  REAL_RUNS_RULE,
  type RealRuns,
  trendShares,
} from "@/server/core/runs/real-runs";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";

export function register(program: Command): void {
  program
    .command("reliability")
    .description("show how each workflow's real runs ended, apart from what was measured")
    .argument("[workflow]", "show only this one, with its agents' failure causes")
    .option("--days <n>", "how far to look back", amount, REAL_RUN_DAYS.usual)
    .option("--all", "span every project")
    .action(
      (
        given: string | undefined,
        { all = false, days }: { all?: boolean; days: number },
        command: Command,
      ) => {
        if (all && given !== undefined)
          throw new MusterError("invalid-input", "Give a workflow or --all, and not both.");
        return withSession(command, {}, async (session) => {
          const scope = all ? {} : { projectId: await session.projectId() };
          const { realRuns } = session.api.usage;
          let entries = await realRuns({ ...scope, workflow: given, days });
          // A script that was never saved has only its name. Anything else may be a path.
          if (given !== undefined && entries.length === 0)
            entries = await realRuns({ ...(await toWorkflowKey(session, given)), days });
          printAnswer(entries, () => {
            if (entries.length === 0) return `No real run has ended in the last ${count(days, "day")}.`;
            const causes = given === undefined ? [] : entries.flatMap(causeTable);
            return [summaryTable(entries, all), ...causes, REAL_RUNS_RULE].join("\n\n");
          });
        });
      },
    );
}

function summaryTable(entries: RealRuns[], showsProject: boolean): string {
  const columns: Record<string, (entry: RealRuns) => string> = {
    ...(showsProject && { PROJECT: ({ project }) => project.name }),
    WORKFLOW: ({ workflow }) => workflow,
    COMPLETED: ({ completed, runs, completionRate, interval }) =>
      runs === 0
        ? ""
        : `${completed} of ${runs}, ${formatRate(completionRate)} (${formatInterval(interval)})`,
    OTHERS: describeOtherEndings,
    COST: (entry) => `${formatUsd(entry.avgCostUsd)} ${sparkline(trendShares(entry, "avgCostUsd"))}`,
    DURATION: (entry) =>
      `${formatDuration(entry.avgDurationMs)} ${sparkline(trendShares(entry, "avgDurationMs"))}`,
    "TOP CAUSE": ({ causes }) => causes[0]?.cause ?? "",
  };
  return table([
    Object.keys(columns),
    ...entries.map((entry) => Object.values(columns).map((cell) => cell(entry))),
  ]);
}

function causeTable({ causes }: RealRuns): string[] {
  const rows = causes.map(({ cause, agents, runs }) => [
    cause,
    String(agents),
    String(runs),
    describeCause(cause),
  ]);
  return rows.length === 0 ? [] : [table([["CAUSE", "AGENTS", "RUNS", "MEANING"], ...rows])];
}
