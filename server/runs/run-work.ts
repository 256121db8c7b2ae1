import { MusterError } from "@/server/core/errors";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { Tx } from "@/server/platform/database";
import { endCommandsOf } from "@/server/platform/processes";
import { findProject } from "@/server/projects/project";
import { WORK_BRIEF, type WorkDefinition } from "@/server/work/definition";
import { transitionWork } from "@/server/work/transition";
import { checkCanStart } from "./check-can-start";
import { findRun, type RunRow } from "./find-run";
import { runLifeCycle } from "./life-cycle";
import { readPinnedScript } from "./pinned-script";
import { summarizeRun } from "./read-run";
import { checkShownCommit, placeRefusal, refNameOf, withPlace } from "./run-place";
import { settingsOf } from "./run-settings";

export const runWork: WorkDefinition<RunRow, RunSummary> = {
  ...runLifeCycle,
  table: (tx) => tx.run,
  access: (_tx, run) => settingsOf(run).access,
  view: summarizeRun,

  async list(tx, where) {
    // With `parentId` in the query, SQLite takes that index and reads every run that has no parent.
    const rows = await tx.run.findMany({ where, select: { ...WORK_BRIEF, parentId: true } });
    return rows.filter(({ parentId }) => parentId === null);
  },

  async prepareApproval(ctx, run, options) {
    const project = await findProject(ctx.db, run.projectId);
    const choices = await withPlace(ctx, project, run, options);
    const refusal = placeRefusal(project, settingsOf(run), settingsOf(choices));
    if (refusal !== null) throw new MusterError("forbidden", refusal);
    checkShownCommit(settingsOf(choices), options.shownCommit);
    const { input, children } = await readPinnedScript(ctx.db, run.id);
    await checkCanStart(ctx, { ...input, project, children, choices });
    return { columns: { ...choices, refName: refNameOf(choices) } };
  },

  async stopUnheld(ctx, { id }, write) {
    await endCommandsOf(ctx.env, id);
    await write(async (tx) => finishStop(tx, await findRun(tx, id)));
  },
};

/** The second half of a stop, once the run's commands have ended. */
export async function finishStop(tx: Tx, run: RunRow): Promise<void> {
  if (run.status === "stopping")
    await transitionWork(tx, runLifeCycle, run, { status: "stopped", reason: run.reason });
}
