import type { Context } from "@/server/platform/platform";

/** The call that took this one's place in the latest attempt to ask it again. Null while none has. */
export async function findRetry({ db }: Context, input: { callId: string }): Promise<string | null> {
  const call = await db.agentCall.findUnique({
    where: { id: input.callId },
    select: { runId: true, key: true, lastAttempt: true },
  });
  if (!call) return null;
  const retry = await db.agentCall.findFirst({
    where: { runId: call.runId, key: call.key, firstAttempt: { gt: call.lastAttempt } },
    orderBy: { firstAttempt: "desc" },
    select: { id: true },
  });
  return retry?.id ?? null;
}
