import type { Command } from "commander";
import { toWorkflowKey } from "@/server/cli/measure-flags";
import { printAnswer, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { MusterError } from "@/server/core/errors";
import { formatUsd } from "@/server/core/text/format";
import {
  describeRate,
  formatRate,
  RANKING_RULE,
  SHOWN_STREAK,
  streakOf,
} from "@/server/core/measurements/measurement-text";
import type { LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { sparkline } from "@/server/cli/sparkline";

export function register(program: Command): void {
  program
    .command("leaderboard")
    .description("rank workflows by how reliable they have proved, best first")
    .argument("[workflow]", "rank only this workflow's models and runtimes")
    .option("--all", "span every project")
    .action((given: string | undefined, { all = false }: { all?: boolean }, command: Command) => {
      if (all && given !== undefined)
        throw new MusterError("invalid-input", "Give a workflow or --all, and not both.");
      return withSession(command, {}, async (session) => {
        const scope = all ? {} : { projectId: await session.projectId() };
        const key = given === undefined ? scope : await toWorkflowKey(session, given);
        const entries = await session.api.measurements.leaderboard(key);
        printAnswer(entries, () => leaderboardTable(entries, all));
      });
    });
}

function leaderboardTable(entries: LeaderboardEntry[], showsProject: boolean): string {
  if (entries.length === 0) return 'Nothing has been measured yet. Start with "muster measure".';
  const columns: Record<string, (entry: LeaderboardEntry) => string> = {
    RANK: ({ rank }) => String(rank),
    ...(showsProject && { PROJECT: ({ project }) => project.name }),
    WORKFLOW: ({ workflow }) => workflow,
    ...(entries.some(({ variant }) => variant) && { MODEL: ({ variant }) => variant ?? "" }),
    SUCCESS: describeRate,
    [`PASS^${SHOWN_STREAK}`]: (entry) => formatRate(streakOf(entry)),
    TREND: ({ trend }) => sparkline(trend.map(({ successRate }) => successRate)),
    "PER SUCCESS": ({ costPerSuccessUsd }) => formatUsd(costPerSuccessUsd),
    "TOP FAILURE": ({ topFailure }) => topFailure ?? "",
    ID: ({ id }) => id,
  };
  const rows = entries.map((entry) => Object.values(columns).map((cell) => cell(entry)));
  const ranking = table([Object.keys(columns), ...rows]);
  return entries.some(({ unverified }) => unverified > 0) ? `${ranking}\n\n${RANKING_RULE}` : ranking;
}
