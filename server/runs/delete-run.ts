import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { describeStatus, hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { Context } from "@/server/platform/platform";
import { eraseReports } from "@/server/sessions/erase-reports";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { findRun } from "./find-run";
import { runLifeCycle } from "./life-cycle";
import { summarizeRun } from "./read-run";

/** Removes an ended run with its result, log and reports. Its agents' conversations stay reachable at its address. */
export async function deleteRun(ctx: Context, input: { id: string }): Promise<RunSummary> {
  requirePerson(ctx.actor, "member", "delete a run");
  const deleted = await ctx.db.$transaction(async (tx) => {
    const run = await findRun(tx, input.id);
    const runId = run.id;
    const { count } = await tx.run.updateMany({
      where: { id: runId, status: run.status },
      data: { deletedAt: new Date(), revision: { increment: 1 }, argsJson: null, findingsJson: null },
    });
    if (count === 0 || !hasEnded(run.status)) {
      throw new MusterError(
        "conflict",
        `This run is ${describeStatus(run.status)}. Stop it before you delete it.`,
      );
    }
    await tx.runResult.deleteMany({ where: { runId } });
    await tx.runFindings.deleteMany({ where: { runId } });
    await tx.logLine.deleteMany({ where: { runId } });
    await tx.runStep.deleteMany({ where: { runId } });
    await tx.stepCall.deleteMany({ where: { runId } });
    await tx.runChild.deleteMany({ where: { runId } });
    await tx.schedule.updateMany({ where: { findingsRunId: runId }, data: { findingsRunId: null } });
    await tx.share.deleteMany({ where: { subjectId: runId } });
    await eraseReports(tx, runId, { projectId: run.projectId });
    await auditWork(tx, runLifeCycle, run, { actor: ctx.actor, verb: "delete", didWhat: "deleted a run of" });
    return findRun(tx, runId, { evenDeleted: true });
  });
  ctx.signals.send(workTopic(deleted.id));
  return summarizeRun(ctx, deleted);
}
