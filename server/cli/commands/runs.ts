import type { Command } from "commander";
import { printAnswer, table } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { statusText } from "@/server/cli/run-text";
import { withSession } from "@/server/cli/session";
import { formatUsd } from "@/server/core/text/format";
import type { RunSummary } from "@/server/core/runs/run-view";

const PAGE_SIZE = 200;

export function register(program: Command): void {
  program
    .command("runs")
    .description("list the project's runs, newest first")
    .option("--limit <n>", "how many to list", wholeNumber(1, 100_000), 200)
    .action(({ limit }: { limit: number }, command: Command) =>
      withSession(command, {}, async (session) => {
        const projectId = await session.projectId();
        const runs: RunSummary[] = [];
        let cursor: string | null | undefined;
        while (cursor !== null && runs.length < limit) {
          const page = await session.api.runs.list({
            projectId,
            cursor,
            limit: Math.min(PAGE_SIZE, limit - runs.length),
          });
          runs.push(...page.runs);
          cursor = page.nextCursor;
        }
        printAnswer(runs, () =>
          runs.length === 0 ? 'No runs yet. Start one with "muster run".' : runsTable(runs),
        );
      }),
    );
}

function runsTable(runs: RunSummary[]): string {
  const rows = runs.map((run) => [
    run.id,
    run.workflow,
    statusText(run),
    `${run.agents.answered}/${run.agents.total}`,
    formatUsd(run.usage.costUsd),
    new Date(run.createdAt).toLocaleString(),
  ]);
  return table([["ID", "WORKFLOW", "STATUS", "ANSWERED", "COST", "PROPOSED"], ...rows]);
}
