import { z } from "zod";
import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { MAX_MESSAGE_LENGTH } from "@/server/core/sessions/session-view";
import { count } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { announceSession, destinationSchema, findOrCreateSession } from "./manage-session";
import {
  addEntry,
  missingSession,
  readEntries,
  reviseSession,
  sessionTopic,
  wakeSession,
} from "./session-store";
import { takeQueue } from "./turns";

const MAX_QUEUED = 50;

const messageSchema = z.object({
  to: destinationSchema,
  text: z
    .string()
    .max(
      MAX_MESSAGE_LENGTH,
      `A message holds at most ${count(MAX_MESSAGE_LENGTH, "character")}. Put longer text in a file of the project.`,
    )
    .trim()
    .min(1, "Write a message."),
});

/** Starts a turn, or waits in the queue for the one that is open to end. */
export async function sendMessage(
  ctx: Context,
  input: z.input<typeof messageSchema>,
): Promise<{ sessionId: string }> {
  requirePerson(ctx.actor, "member", "write in a session");
  const { to, text } = validate(messageSchema, input);
  const sessionId = await ctx.db.$transaction(async (tx) => {
    const session = await findOrCreateSession(ctx, tx, to, text);
    const { id } = session;
    await wakeSession(tx, session);
    if (!(await reviseSession(tx, id))) throw missingSession(id);
    if ((await tx.sessionEntry.count({ where: { sessionId: id, isQueued: true } })) >= MAX_QUEUED) {
      throw new MusterError(
        "conflict",
        `${MAX_QUEUED} messages are waiting already. Let the agent catch up, or stop it.`,
      );
    }
    await addEntry(tx, id, { type: "prompt", text, author: ctx.actor }, { isQueued: true });
    await takeQueue(tx, id);
    return id;
  });
  await announceSession(ctx, sessionId);
  return { sessionId };
}

/** Takes back a message that the agent has not yet seen. */
export async function withdrawMessage(ctx: Context, input: { id: string; entryId: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "remove a message");
  const where = { sessionId: input.id, id: input.entryId, isQueued: true };
  await ctx.db.$transaction(async (tx) => {
    await reviseSession(tx, input.id);
    const [entry] = await readEntries(tx, where);
    if (entry?.type !== "prompt") throw new MusterError("conflict", "That message is no longer waiting.");
    await tx.sessionEntry.deleteMany({ where });
  });
  ctx.signals.send(sessionTopic(input.id));
}
