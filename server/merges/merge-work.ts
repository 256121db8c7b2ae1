import type { MergeView } from "@/server/core/merges/merge-view";
import { stopOpenRuns } from "@/server/measurements/end-measurement";
import { findProject } from "@/server/projects/project";
import { settingsOf } from "@/server/runs/run-settings";
import { WORK_BRIEF, type WorkDefinition } from "@/server/work/definition";
import { endMerge } from "./end-merge";
import { type MergeRow, requestOf } from "./find-merge";
import { mergeLifeCycle } from "./life-cycle";
import { withChoices } from "./merge-runs";
import { readMerge } from "./read-merge";
import { checkCanResolve } from "./read-plan";

export const mergeWork: WorkDefinition<MergeRow, MergeView> = {
  ...mergeLifeCycle,
  table: (tx) => tx.merge,
  list: (tx, where) => tx.merge.findMany({ where, select: WORK_BRIEF }),
  access: (_tx, row) => settingsOf(row).access,
  view: readMerge,

  async prepareApproval(ctx, row, options) {
    const columns = withChoices(row, options);
    if (requestOf(row).resolve) await checkCanResolve(ctx, await findProject(ctx.db, row.projectId), columns);
    return { columns };
  },

  async stopUnheld(ctx, { id }, write) {
    if ((await stopOpenRuns(ctx, [id])).length === 0) await endMerge(ctx, write, id, { status: "stopped" });
  },
};
