import { type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import { requirePerson } from "@/server/core/team/actor";
import { validate } from "@/server/core/validate";
import { withArticle } from "@/server/core/work/work-kind";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { announceEnding, announceWork } from "./announce";
import { checkApprovedAccess, checkApprover } from "./approver";
import { auditWork } from "./audit";
import type { LifeCycle, WorkDefinition, WorkRow } from "./definition";
import { queueStatusEvent } from "./status-event";
import { alreadyDecided, transitionWork } from "./transition";

export async function approveWork<Row extends WorkRow, View>(
  ctx: Context,
  work: WorkDefinition<Row, View>,
  input: { id: string; options?: RunOptions },
): Promise<View> {
  const { actor, db } = ctx;
  requirePerson(actor, "member", `approve ${withArticle(work.kind)}`);
  const proposed = await work.find(db, input.id);
  if (proposed.status !== "awaiting-approval") throw alreadyDecided(work.kind, proposed);
  const options = validate(runOptionsSchema, input.options ?? {});
  const project = await findProject(db, proposed.projectId);
  checkApprover(actor, work.kind, project, proposed);
  checkApprovedAccess(project, await work.access(db, proposed), options.access);
  const approval = await work.prepareApproval(ctx, proposed, options);

  const started = await db.$transaction(async (tx) => {
    await approval.writeFirst?.(tx);
    const row = await startWork(ctx, tx, work, proposed, approval.columns);
    await approval.write?.(tx);
    return row;
  });
  await announceWork(ctx, work, started);
  return work.view(ctx, started, input.id);
}

export async function declineWork<Row extends WorkRow, View>(
  ctx: Context,
  work: WorkDefinition<Row, View>,
  { id }: { id: string },
): Promise<View> {
  requirePerson(ctx.actor, "member", `decline ${withArticle(work.kind)}`);
  const declined = await ctx.db.$transaction(async (tx) => decline(ctx, tx, work, await work.find(tx, id)));
  await announceEnding(ctx, work, declined);
  return work.view(ctx, declined, id);
}

/** The last step of storing a proposal: starts it if its proposer has approved it, or else asks for approval. */
export async function submitWork<Row extends WorkRow>(
  ctx: Context,
  tx: Tx,
  work: LifeCycle<Row>,
  proposed: Row,
  { approve = false }: { approve?: boolean },
): Promise<Row> {
  if (approve) return startWork(ctx, tx, work, proposed);
  await queueStatusEvent(tx, work, proposed);
  return proposed;
}

/** Sets proposed work going. The caller has checked that it may, and calls `announceWork` after the commit. */
export async function startWork<Row extends WorkRow>(
  ctx: Context,
  tx: Tx,
  work: LifeCycle<Row>,
  proposed: Row,
  columns?: Partial<Row>,
): Promise<Row> {
  const { actor } = ctx;
  await wakeJob(ctx, tx, work.job(proposed));
  await auditWork(tx, work, proposed, { actor, verb: "approve", didWhat: "approved" });
  return transitionWork(tx, work, proposed, { status: "running", actor, deciderName: actor.name, columns });
}

export async function decline<Row extends WorkRow>(
  { actor }: Context,
  tx: Tx,
  work: LifeCycle<Row>,
  proposed: Row,
): Promise<Row> {
  await auditWork(tx, work, proposed, { actor, verb: "decline", didWhat: "declined" });
  const reason = `Declined by ${actor.name}`;
  return transitionWork(tx, work, proposed, { status: "declined", reason, actor, deciderName: actor.name });
}
