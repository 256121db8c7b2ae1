import { type OptimizationOptions, searchesModels } from "@/server/core/optimizations/optimization-options";
import type { RunOptions } from "@/server/core/runs/run-options";
import { checkCanMeasure, withChoices } from "@/server/measurements/check-can-measure";
import {
  type MeasurementDraft,
  type PinnedSubject,
  readPinnedSubject,
} from "@/server/measurements/pinned-subject";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { checkCanStart } from "@/server/runs/check-can-start";
import type { OptimizationRow } from "./find-optimization";
import { fixerRun, hasFixer } from "./fixer-run";

/** What it pins after an approver's choices, with the cap of the whole loop. */
export async function draftWith(tx: Tx, row: OptimizationRow, options: RunOptions): Promise<PinnedSubject> {
  return withChoices(
    { ...(await readPinnedSubject(tx, row.baselineId)), maxCostUsd: row.maxCostUsd },
    options,
  );
}

/** No model at all is allowed, as recovery, spacing and confirming a target need none. One that cannot work is not. */
export async function checkCanOptimize(
  ctx: Context,
  draft: MeasurementDraft,
  options: OptimizationOptions,
): Promise<void> {
  await checkCanMeasure(ctx, draft);
  if (options.baselineOnly || searchesModels(options) || !(await hasFixer(ctx, draft))) return;
  await checkCanStart(ctx, fixerRun(draft, options, { round: 1, prompt: "Fix it." }));
}
