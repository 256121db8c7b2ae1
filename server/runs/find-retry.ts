import type { Context } from "@/server/platform/platform";

/** The call that took this one's place when it was last asked again. Null while none has. */
export async function findRetry({ db }: Context, input: { callId: string }): Promise<string | null> {
  const call = await db.agentCall.findUnique({
    where: { id: input.callId },
    select: { runId: true, key: true, lastAttempt: true },
  });
  if (!call) return null;
  const retry = await db.agentCall.findFirst({
    where: { runId: call.runId, key: call.key, firstAttempt: { gt: call.lastAttempt } },
    orderBy: { position: "desc" },
    select: { id: true },
  });
  return retry?.id ?? null;
}
