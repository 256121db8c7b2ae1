import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { stopOpenRuns } from "@/server/measurements/end-measurement";
import { readPinnedSubject } from "@/server/measurements/pinned-subject";
import { WORK_BRIEF, type WorkDefinition } from "@/server/work/definition";
import { checkCanOptimize, draftWith } from "./check-can-optimize";
import { endOptimization } from "./end-optimization";
import { findRunParents, type OptimizationRow, optionsOf } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { readOptimization } from "./read-optimization";

export const optimizationWork: WorkDefinition<OptimizationRow, OptimizationDetail> = {
  ...optimizationLifeCycle,
  table: (tx) => tx.optimization,
  list: (tx, where) => tx.optimization.findMany({ where, select: WORK_BRIEF }),
  access: async (tx, row) => (await readPinnedSubject(tx, row.baselineId)).settings.run.access,
  view: readOptimization,

  async prepareApproval(ctx, row, options) {
    const draft = await draftWith(ctx.db, row, options);
    await checkCanOptimize(ctx, draft, optionsOf(row));
    const data = { settingsJson: JSON.stringify(draft.settings) };
    return {
      columns: { maxCostUsd: draft.maxCostUsd },
      write: (tx) => tx.measurement.updateMany({ where: { id: draft.id }, data }),
    };
  },

  async stopUnheld(ctx, { id }, write) {
    if ((await stopOpenRuns(ctx, await findRunParents(ctx.db, id))).length > 0) return;
    await endOptimization(ctx, write, id, { status: "stopped" });
  },
};
