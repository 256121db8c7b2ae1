import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { evictLapsedHolder } from "@/server/jobs/lease";
import type { Context } from "@/server/platform/platform";
import { draftOf } from "./draft";
import { announceSession } from "./manage-session";
import { addEntry, findSession, reviseSession, wakeSession } from "./session-store";
import { authorsOf, nextAuthors } from "./turn-authors";
import { endTurn, openTurn } from "./turns";

/** Ends the open turn and keeps what was said. Runs go on. With no worker, it stops here. */
export async function stopTurn(ctx: Context, { id }: { id: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "stop a session's agent");
  await ctx.db.$transaction(async (tx) => {
    await wakeSession(tx, await findSession(tx, id));
    const session = await reviseSession(tx, id);
    if (!session || session.status === "idle") return;
    if (!(await evictLapsedHolder(ctx, tx, id))) {
      await reviseSession(tx, id, { status: "stopping", stoppedByName: ctx.actor.name });
      return;
    }
    const { text } = draftOf(session);
    if (text) {
      await addEntry(tx, id, {
        type: "agent",
        message: { role: "assistant", text, toolCalls: [], incomplete: true },
      });
    }
    await endTurn(tx, id, { type: "stopped", by: ctx.actor.name });
  });
  await announceSession(ctx, id);
}

/** Goes on from where a turn failed, without a new message. */
export async function retryTurn(ctx: Context, { id }: { id: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "write in a session");
  await ctx.db.$transaction(async (tx) => {
    await wakeSession(tx, await findSession(tx, id));
    const session = await reviseSession(tx, id);
    if (session?.status !== "idle") throw new MusterError("conflict", "The agent is already working.");
    await openTurn(tx, id, { ...nextAuthors(session, ctx.actor, authorsOf(session)), unattendedTurns: 0 });
  });
  await announceSession(ctx, id);
}
