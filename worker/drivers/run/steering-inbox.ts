import type { Message } from "@/server/core/agents/conversation";
import { type SteeringMessage, unreadOf } from "@/server/core/agents/steering";
import { readSteering } from "@/server/runs/read-steering";
import type { DriveState } from "./drive-state";

/** Agents that look within this time share one query. */
const FRESH_MS = 25;

/**
 * The messages that people have sent to a run's agents. It asks the database and waits for no wake, since by the
 * time that one comes an agent may have answered without its message.
 */
export class SteeringInbox {
  private readonly byCall = new Map<string, SteeringMessage[]>();
  private lastNumber = 0;
  private reading = { atMs: -Infinity, done: Promise.resolve() };

  constructor(private readonly state: Pick<DriveState, "platform" | "run">) {}

  async unread(callId: string, conversation: Message[]): Promise<SteeringMessage[]> {
    if (this.state.run.parentId !== null) return [];
    const atMs = performance.now();
    if (atMs - this.reading.atMs > FRESH_MS) this.reading = { atMs, done: this.read() };
    await this.reading.done;
    return unreadOf(this.byCall.get(callId) ?? [], conversation);
  }

  private async read(): Promise<void> {
    const { platform, run } = this.state;
    // Every answer waits for this, and hardly any run has a message.
    const unseen = await platform.db.$direct.$queryRaw`
      SELECT 1 FROM "Steering" WHERE "runId" = ${run.id} AND "number" > ${this.lastNumber} LIMIT 1`;
    if (unseen.length === 0) return;
    const sent = await readSteering(platform.db, { runId: run.id, number: { gt: this.lastNumber } });
    for (const { callId, message } of sent) {
      // Two queries may overlap.
      if (message.steering.number <= this.lastNumber) continue;
      this.lastNumber = message.steering.number;
      this.byCall.set(callId, [...(this.byCall.get(callId) ?? []), message]);
    }
  }
}
