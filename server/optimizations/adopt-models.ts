import { MusterError } from "@/server/core/errors";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { requirePerson } from "@/server/core/team/actor";
import type { Context } from "@/server/platform/platform";
import { provenOf } from "@/server/runs/adopted-models";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { findOptimization, type OptimizationRow } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { readOptimization } from "./read-optimization";

const NO_DEFAULT = { defaultFor: null, revision: { increment: 1 } };

/** Makes what an ended search confirmed its workflow's default models, in place of any earlier ones. */
export async function adoptModels({ db, actor, signals }: Context, row: OptimizationRow): Promise<void> {
  const defaultFor = provenOf(row)?.subject.name;
  if (defaultFor === undefined)
    throw new MusterError("conflict", "This search confirmed no models, so there is nothing to adopt.");
  await db.$transaction(async (tx) => {
    await tx.optimization.updateMany({ where: { projectId: row.projectId, defaultFor }, data: NO_DEFAULT });
    const data = { defaultFor, adoptedAt: new Date(), adoptedByName: actor.name, revision: { increment: 1 } };
    await tx.optimization.updateMany({ where: { id: row.id }, data });
    await auditWork(tx, optimizationLifeCycle, row, {
      actor,
      verb: "adopt",
      didWhat: "adopted the models of",
    });
  });
  signals.send(workTopic(row.id));
}

/** Later plans get their models as if the search had never been adopted. */
export async function dropModels(ctx: Context, input: { id: string }): Promise<OptimizationDetail> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "drop a workflow's default models");
  const row = await findOptimization(db, input.id);
  if (!row.searchesModels)
    throw new MusterError(
      "invalid-input",
      "This optimization searched for no models. To reject a fix, name its round.",
    );
  if (row.defaultFor === null)
    throw new MusterError("conflict", "The models of this search are not the workflow's default.");
  await db.$transaction(async (tx) => {
    await tx.optimization.updateMany({
      where: { projectId: row.projectId, defaultFor: row.defaultFor },
      data: NO_DEFAULT,
    });
    await auditWork(tx, optimizationLifeCycle, row, {
      actor,
      verb: "reject",
      didWhat: "dropped the models of",
    });
  });
  ctx.signals.send(workTopic(row.id));
  return readOptimization(ctx, input);
}
