import { type Command, Option } from "commander";
import { plain, printAnswer, printBytes, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { formatTokens, formatUsd } from "@/server/core/text/format";
import { describeUnpriced, describeUsageCost, labelOf } from "@/server/core/usage/usage-text";
import {
  splitKeys,
  USAGE_KEYS,
  type UsageFigures,
  usageQuerySchema,
  type UsageReport,
} from "@/server/core/usage/usage-view";
import { validate } from "@/server/core/validate";

interface Flags {
  since?: string;
  until?: string;
  by?: string[];
  format?: "csv";
}

const FIGURES: Record<string, (figures: UsageFigures) => string> = {
  COST: describeUsageCost,
  CALLS: ({ calls }) => calls.toLocaleString("en-US"),
  INPUT: ({ inputTokens }) => formatTokens(inputTokens),
  CACHED: ({ cacheReadTokens, cacheWriteTokens }) => formatTokens(cacheReadTokens + cacheWriteTokens),
  OUTPUT: ({ outputTokens }) => formatTokens(outputTokens),
  "REUSE SAVED": ({ reuseSavedUsd }) => formatUsd(reuseSavedUsd),
  "CACHE SAVED": ({ cacheSavedUsd }) => formatUsd(cacheSavedUsd),
};

export function register(program: Command): void {
  program
    .command("usage")
    .description("sum what was spent and saved, in all projects unless --project names one")
    .option("--since <date>", "the first day that counts, as YYYY-MM-DD in UTC")
    .option("--until <date>", "the last day that counts")
    .option(
      "--by <keys>",
      `any of ${USAGE_KEYS.join(",")} (default: workflow)`,
      (text: string, earlier: string[] | undefined) => [...(earlier ?? []), ...splitKeys(text)],
    )
    .addOption(new Option("--format <format>", "print it for a spreadsheet").choices(["csv"]))
    .action(({ format, ...flags }: Flags, command: Command) => {
      const asked = validate(usageQuerySchema, flags);
      const isOneProject = command.optsWithGlobals<{ project?: string }>().project !== undefined;
      return withSession(command, {}, async (session) => {
        const query = { ...asked, projectId: isOneProject ? await session.projectId() : undefined };
        if (format) {
          const text = await session.api.usage.csv(query);
          printBytes({ format, text }, Buffer.from(text));
        } else {
          const report = await session.api.usage.report(query);
          printAnswer(report.rows, () => describeUsage(report));
        }
      });
    });
}

function describeUsage(report: UsageReport): string {
  const { by, rows, total } = report;
  if (rows.length === 0) return "Nothing was used in this period.";
  const figures = (row: UsageFigures): string[] => Object.values(FIGURES).map((cell) => cell(row));
  const sums = table([
    [...by.map((key) => key.toUpperCase()), ...Object.keys(FIGURES)],
    ...rows.map((row) => [...by.map((key) => labelOf(row, key)), ...figures(row)]),
    [...by.map((_key, column) => (column === 0 ? "Total" : "")), ...figures(total)],
  ]);
  const unpriced = describeUnpriced(report);
  return unpriced ? `${sums}\n\n${plain(unpriced)} "muster price set" prices later calls.` : sums;
}
