import type { ToolCall } from "@/server/core/agents/conversation";
import { isRecord } from "@/server/core/json";
import { type EntryBody, entryBodySchema } from "@/server/core/sessions/session-view";
import type { Prisma, Rows, Tx } from "@/server/platform/database";
import { fromStored } from "@/server/core/stored";
import { reportIdPrefix } from "./deliver-report";

/**
 * Takes what Muster told `sessions` about a run out of them: its reports, and the answers of the tools that read it.
 * A note stays in each place, since a model needs an answer to every call. What an agent wrote itself also stays.
 */
export async function eraseReports(tx: Tx, runId: string, sessions: Prisma.SessionWhereInput): Promise<void> {
  const note = `The run ${runId} was deleted, and its result with it.`;
  const due = { id: { startsWith: reportIdPrefix(runId) } };
  await tx.outsideReport.updateMany({ where: due, data: { textJson: null } });
  const mentions = await tx.sessionEntry.findMany({
    where: { session: sessions, bodyJson: { contains: runId } },
  });
  for (const entry of mentions) {
    const body = fromStored(entryBodySchema, entry.bodyJson);
    if (body.type === "report" && body.subjectId === runId) await rewrite(tx, entry, { ...body, text: note });
    if (body.type !== "agent" || body.message.role !== "assistant") continue;
    for (const call of body.message.toolCalls)
      if (isAbout(call, runId)) await replaceAnswer(tx, entry, call, note);
  }
}

function isAbout({ name, input }: ToolCall, runId: string): boolean {
  return name.includes("workflow_") && isRecord(input) && input.id === runId;
}

/** Some servers number their calls afresh in each reply, so the answer is the first one after the call. */
async function replaceAnswer(
  tx: Tx,
  asking: Rows.SessionEntry,
  call: ToolCall,
  output: string,
): Promise<void> {
  const later = await tx.sessionEntry.findMany({
    where: { sessionId: asking.sessionId, position: { gt: asking.position } },
    orderBy: { position: "asc" },
  });
  for (const entry of later) {
    const body = fromStored(entryBodySchema, entry.bodyJson);
    if (body.type === "agent" && body.message.role === "tool" && body.message.callId === call.id)
      return rewrite(tx, entry, { ...body, message: { ...body.message, output } });
  }
}

async function rewrite(tx: Tx, { sessionId, id }: Rows.SessionEntry, body: EntryBody): Promise<void> {
  await tx.sessionEntry.updateMany({ where: { sessionId, id }, data: { bodyJson: JSON.stringify(body) } });
}
