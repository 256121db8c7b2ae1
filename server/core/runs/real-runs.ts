import { z } from "zod";
import { FAILURE_CAUSES } from "@/server/core/agents/agent-outcome";
import { count } from "@/server/core/text/text";

export const REAL_RUN_DAYS = { usual: 30, most: 366 };

export const REAL_RUNS_RULE =
  "Runs that people and schedules started, without trials and dry runs. Completed means that no agent failed; nothing checks the result.";

const figuresSchema = z.object({
  runs: z.int().describe("Those that completed, were partial or failed"),
  completed: z.int(),
  partial: z.int(),
  failed: z.int(),
  stopped: z.int().describe("Not among runs, since a person ended them"),
  paused: z.int().describe("Not among runs, since they have not ended"),
  resumed: z.int().describe("The completed runs that took more than one attempt"),
  avgCostUsd: z.number().nullable().describe("Of the completed runs whose cost is known"),
  avgDurationMs: z.number().nullable().describe("Of the runs that completed in their first attempt"),
});
export type RealRunFigures = z.infer<typeof figuresSchema>;

/** How one workflow's runs have ended. It says nothing of trials, and no measurement says anything of it. */
export const realRunsSchema = z.object({
  workflow: z.string(),
  project: z.object({ id: z.string(), slug: z.string(), name: z.string() }),
  ...figuresSchema.shape,
  completionRate: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]),
  causes: z
    .array(z.object({ cause: z.string(), agents: z.int(), runs: z.int() }))
    .describe("Why agents failed, in any attempt, the commonest first"),
  trend: z.array(figuresSchema.extend({ day: z.string() })).describe("The days with runs, oldest first"),
});
export type RealRuns = z.infer<typeof realRunsSchema>;

export function describeCause(cause: string): string {
  return (FAILURE_CAUSES as Partial<Record<string, string>>)[cause] ?? "The cause was not recorded";
}

export function describeCompleted({ completed, runs }: RealRunFigures): string {
  return `${completed.toLocaleString("en-US")} of ${count(runs, "run")} completed`;
}

/** As in "2 partial, 1 stopped". Empty when every run completed. */
export function describeOtherEndings(figures: RealRunFigures): string {
  return (["partial", "failed", "stopped", "paused"] as const)
    .flatMap((status) => (figures[status] > 0 ? `${figures[status].toLocaleString("en-US")} ${status}` : []))
    .join(", ");
}

/** Each day's figure as a share of the highest, for a sparkline. Days without it are left out. */
export function trendShares({ trend }: RealRuns, figure: "avgCostUsd" | "avgDurationMs"): number[] {
  const amounts = trend.flatMap((day) => day[figure] ?? []);
  const highest = Math.max(...amounts);
  return amounts.map((amount) => (highest > 0 ? amount / highest : 0));
}
