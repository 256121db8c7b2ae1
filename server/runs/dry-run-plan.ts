import type { RunSummary } from "@/server/core/runs/run-view";
import type { Context } from "@/server/platform/platform";
import { findRun } from "./find-run";
import { readPinnedScript } from "./pinned-script";
import { proposeRun } from "./propose-run";
import { settingsOf } from "./run-settings";

/** Starts a dry run of a plan's own text and args. The plan stays as it is. */
export async function dryRunPlan(ctx: Context, input: { id: string }): Promise<RunSummary> {
  const run = await findRun(ctx.db, input.id);
  const { script, args, tokenBudget } = (await readPinnedScript(ctx.db, run.id)).input;
  return proposeRun(ctx, {
    projectId: run.projectId,
    workflow: { script: script.source, path: settingsOf(run).scriptPath ?? undefined },
    args,
    options: { tokenBudget: tokenBudget ?? undefined, ref: settingsOf(run).ref?.commit },
    dryRun: true,
  });
}
