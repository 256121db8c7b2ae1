import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import { mayChangeFiles, type Message } from "@/server/core/agents/conversation";
import { storableText } from "@/server/core/text/text";
import { addUsage, roundUsd, type Usage, type UsageTotals, usageTotalsOf } from "@/server/core/agents/usage";
import type { Lease } from "@/server/jobs/lease";
import type { Prisma, Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { addDailySpend } from "@/server/projects/daily-spend";
import { addEntry, reviseSession, sessionTopic } from "@/server/sessions/session-store";
import type { AgentObserver } from "@/worker/agents/agent-job";

/** However fast a model writes, its draft is stored this often. */
const WRITE_INTERVAL_MS = 100;

interface Batch {
  columns: Prisma.SessionUpdateManyMutationInput;
  messages: Message[];
  spentUsd: number;
}

interface TurnHooks {
  beforeModelCall: () => Promise<Pause | null>;
  /** Whether a reply that broke off is part of the conversation, or will be asked for again. */
  keepsUnfinished: () => boolean;
  onFault: (error: unknown) => void;
}

/** Stores what a turn says, spends and waits for, in order and through the lease. */
export class TurnRecorder implements AgentObserver {
  /** Model calls since the turn opened, in earlier drives too. */
  calls: number;
  private usage: UsageTotals;
  private batch: Batch | null = null;
  private timer: NodeJS.Timeout | undefined;
  private lastWrite: Promise<void> = Promise.resolve();

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly session: Rows.Session,
    private readonly hooks: TurnHooks,
  ) {
    this.calls = session.callsInTurn;
    this.usage = usageTotalsOf(session);
  }

  beforeModelCall(): Promise<Pause | null> {
    return this.hooks.beforeModelCall();
  }

  onMessage(message: Message): void {
    if (mayChangeFiles(message)) this.lease.stayOnHost();
    const isReply = message.role === "assistant";
    if (isReply) this.onDraft("");
    if (!isReply || !message.incomplete || this.hooks.keepsUnfinished()) this.open().messages.push(message);
  }

  onUsage(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    const batch = this.open({ ...this.usage, callsInTurn: ++this.calls });
    batch.spentUsd = roundUsd(batch.spentUsd + (usage.costUsd ?? 0));
  }

  onWait(wait: Wait | null): void {
    this.open({ waitingFor: wait && storableText(wait.reason), waitingUntil: wait?.until ?? null });
  }

  onActivity(): void {
    // A reader sees the draft grow, so there is nothing to store.
  }

  onDraft(text: string): void {
    this.open({ draftJson: text ? JSON.stringify(text) : null });
  }

  onRuntimeRef(runtimeRef: string): void {
    this.open({ runtimeRef });
  }

  /** Resolves once everything so far is durable. After one failure, nothing more is ever written. */
  commit(): Promise<void> {
    this.lastWrite = this.lastWrite.then(() => this.writeBatch());
    this.lastWrite.catch(this.hooks.onFault);
    return this.lastWrite;
  }

  private open(columns: Batch["columns"] = {}): Batch {
    this.timer ??= setTimeout(() => void this.commit(), WRITE_INTERVAL_MS).unref();
    this.batch ??= { columns: {}, messages: [], spentUsd: 0 };
    Object.assign(this.batch.columns, columns);
    return this.batch;
  }

  private async writeBatch(): Promise<void> {
    const { batch } = this;
    const { id, projectId } = this.session;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.batch = null;
    if (!batch) return;
    await this.lease.write(async (tx) => {
      await reviseSession(tx, id, batch.columns);
      for (const message of batch.messages) await addEntry(tx, id, { type: "agent", message });
      if (batch.spentUsd > 0) await addDailySpend(tx, projectId, batch.spentUsd);
    });
    this.platform.signals.send(sessionTopic(id));
  }
}
