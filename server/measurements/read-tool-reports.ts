import { type ToolReport, toolReports } from "@/server/core/categories/tool-reports";
import type { Tx } from "@/server/platform/database";
import { readConversation } from "@/server/runs/read-conversation";

const READ_AGENTS = 5;

/** The problems that a run's last agents did not get past, the latest first. A command or a request has none. */
export async function readToolReports(db: Tx, runId: string): Promise<ToolReport[]> {
  const calls = await db.agentCall.findMany({
    where: { runId, status: "answered", OR: [{ model: { not: null } }, { runtimeRef: { not: null } }] },
    select: { id: true },
    orderBy: { endedAt: "desc" },
    take: READ_AGENTS,
  });
  const conversations = await Promise.all(calls.map(({ id }) => readConversation(db, id)));
  return conversations.flatMap(toolReports);
}
