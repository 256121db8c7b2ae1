import { requirePerson } from "@/server/core/team/actor";
import type { Context } from "@/server/platform/platform";
import { announceSession, auditSession } from "@/server/sessions/manage-session";
import { findSession, wakeSession } from "@/server/sessions/session-store";
import { KINDS } from "./kinds";

/** Ends its turn and removes its messages. The work that it began goes on, and stays in the project. */
export async function deleteSession(ctx: Context, { id }: { id: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "delete a session");
  await ctx.db.$transaction(async (tx) => {
    const session = await findSession(tx, id);
    const detach = { where: { sessionId: id }, data: { sessionId: null } };
    for (const work of Object.values(KINDS)) await work.table(tx).updateMany(detach);
    await wakeSession(tx, session);
    await tx.session.deleteMany({ where: { id } });
    await auditSession(tx, ctx.actor, session, "delete", "deleted");
  });
  await announceSession(ctx, id);
}
