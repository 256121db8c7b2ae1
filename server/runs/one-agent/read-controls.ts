import { type Message, messageSchema } from "@/server/core/agents/conversation";
import { type SteeringMessage, unreadOf } from "@/server/core/agents/steering";
import { OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import { fromStored } from "@/server/core/stored";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import type { RunRow } from "@/server/runs/find-run";
import { readSteering } from "@/server/runs/read-steering";
import { needsSecondApprover } from "@/server/work/approver";
import type { FoundAgent } from "./find-agent";
import { whyNotRetry, whyNotSteer } from "./refusals";

const NEEDS_TEAMMATE = "This project needs someone other than the proposer to steer an agent.";

/** What people have done to one agent, and what the reader can do. */
export interface AgentControls {
  whyNotSteer: string | null;
  canRetry: boolean;
  /** Messages that it has yet to read or, if it has ended, never read. */
  unread: SteeringMessage[];
  /** The call whose place it took, when someone had it start over. */
  earlierTry: { callId: string; by: string } | null;
}

export async function readControls(ctx: Context, run: RunRow, row: Rows.AgentCall): Promise<AgentControls> {
  const { db, actor } = ctx;
  const call = row as FoundAgent;
  const [sent, before] = await Promise.all([
    readSteering(db, { callId: call.id }),
    db.agentCall.findFirst({
      where: { runId: run.id, key: row.key, position: { lt: row.position } },
      orderBy: { position: "desc" },
      select: { id: true, retriedByName: true },
    }),
  ]);
  const isBarred =
    OPEN_CALL_STATUSES.includes(call.status) &&
    needsSecondApprover(actor, await findProject(db, run.projectId), run);
  const messages = sent.map(({ message }) => message);
  return {
    whyNotSteer: whyNotSteer(run, call) ?? (isBarred ? NEEDS_TEAMMATE : null),
    canRetry: row.lastAttempt === run.attempt && whyNotRetry(run, call) === null,
    unread: sent.length === 0 ? [] : unreadOf(messages, await readSteeredEntries(ctx, call.id)),
    earlierTry: before?.retriedByName ? { callId: before.id, by: before.retriedByName } : null,
  };
}

/** A pane asks every second, and tool results are the bulk of a conversation. */
async function readSteeredEntries({ db }: Context, callId: string): Promise<Message[]> {
  const rows = await db.agentMessage.findMany({ where: { callId, bodyJson: { contains: '"steering":{' } } });
  return rows.map(({ bodyJson }) => fromStored(messageSchema, bodyJson));
}
