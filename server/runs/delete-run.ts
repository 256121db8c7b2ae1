import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { describeStatus, hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { Context } from "@/server/platform/platform";
import { auditRun } from "./audit-run";
import { findRun } from "./find-run";
import { summarizeRun } from "./read-run";
import { runTopic } from "./transition";

/** Removes an ended run with its result and log. Its agents' conversations stay reachable at its address. */
export async function deleteRun(ctx: Context, input: { id: string }): Promise<RunSummary> {
  requirePerson(ctx.actor, "member", "delete a run");
  const deleted = await ctx.db.$transaction(async (tx) => {
    const run = await findRun(tx, input.id);
    const runId = run.id;
    const { count } = await tx.run.updateMany({
      where: { id: runId, status: run.status },
      data: { deletedAt: new Date(), revision: { increment: 1 }, argsJson: null },
    });
    if (count === 0 || !hasEnded(run.status)) {
      throw new MusterError(
        "conflict",
        `This run is ${describeStatus(run.status)}. Stop it before you delete it.`,
      );
    }
    await tx.runResult.deleteMany({ where: { runId } });
    await tx.logLine.deleteMany({ where: { runId } });
    await tx.runStep.deleteMany({ where: { runId } });
    await tx.runChild.deleteMany({ where: { runId } });
    await tx.share.deleteMany({ where: { subjectId: runId } });
    await auditRun(tx, ctx.actor, run, "delete", "deleted a run of");
    return findRun(tx, runId, { evenDeleted: true });
  });
  ctx.signals.send(runTopic(deleted.id));
  return summarizeRun(ctx, deleted);
}
