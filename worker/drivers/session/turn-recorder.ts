import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import { mayChangeFiles, type Message } from "@/server/core/agents/conversation";
import { storableText } from "@/server/core/text/text";
import { addUsage, roundUsd, type Usage, type UsageTotals, usageTotalsOf } from "@/server/core/agents/usage";
import type { Lease } from "@/server/jobs/lease";
import type { Prisma, Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { type Draft, NO_DRAFT } from "@/server/sessions/draft";
import { addEntry, reviseSession, sessionTopic } from "@/server/sessions/session-store";
import { recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import type { SpendAccount } from "@/server/spend/spend-account";
import type { AgentObserver, CallEnd, NextCall } from "@/worker/agents/agent-job";

/** However fast a model writes, its draft is stored this often. */
const WRITE_INTERVAL_MS = 100;

interface Batch {
  columns: Prisma.SessionUpdateManyMutationInput;
  messages: Message[];
  spend: UnrecordedSpend;
}

interface TurnHooks {
  beforeModelCall: (next: NextCall) => Promise<Pause | null>;
  /** Without a cost, the call was not billed. */
  afterModelCall: (costUsd?: number) => void;
  promptCostOf: (model: string, tokens: number) => number | null;
  /** Whether a reply that broke off is part of the conversation, or will be asked for again. */
  keepsUnfinished: () => boolean;
  onFault: (error: unknown) => void;
}

/** Stores what a turn says, spends and waits for, in order and through the lease. */
export class TurnRecorder implements AgentObserver {
  /** Model calls since the turn opened, in earlier drives too. */
  calls: number;
  private usage: UsageTotals;
  private model: string | null = null;
  private draft = NO_DRAFT;
  private batch: Batch | null = null;
  private timer: NodeJS.Timeout | undefined;
  private lastWrite: Promise<void> = Promise.resolve();

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly session: Rows.Session,
    private readonly account: SpendAccount,
    private readonly hooks: TurnHooks,
  ) {
    this.calls = session.callsInTurn;
    this.usage = usageTotalsOf(session);
  }

  async beforeModelCall(next: NextCall): Promise<Pause | null> {
    const { model, promptTokens, signal } = next;
    this.model ??= model;
    const pause = await this.hooks.beforeModelCall(next);
    // An outside program says neither how long its prompt is, nor whether it made the call.
    if (!pause && !signal.aborted && model !== null && promptTokens > 0)
      this.updateDraft({ flight: { model, costUsd: this.hooks.promptCostOf(model, promptTokens) } });
    return pause;
  }

  afterModelCall({ hasHungUp }: CallEnd): void {
    const { flight } = this.draft;
    if (flight) this.updateDraft({ flight: null });
    if (flight && hasHungUp) {
      this.usage.pricedCostUsd = roundUsd(this.usage.pricedCostUsd + (flight.costUsd ?? 0));
      this.open(this.usage).spend.addLost(flight);
    }
    this.hooks.afterModelCall();
  }

  onModel(model: string): void {
    this.model = storableText(model);
  }

  onMessage(message: Message): void {
    if (mayChangeFiles(message)) this.lease.stayOnHost();
    const isReply = message.role === "assistant";
    if (isReply) this.onDraft("");
    if (!isReply || !message.incomplete || this.hooks.keepsUnfinished()) this.open().messages.push(message);
  }

  onUsage(usage: Usage): void {
    this.updateDraft({ flight: null });
    this.usage = addUsage(this.usage, usage);
    const batch = this.open({ ...this.usage, callsInTurn: ++this.calls });
    batch.spend.add("chat", this.model, usage);
    this.hooks.afterModelCall(usage.costUsd ?? 0);
  }

  onWait(wait: Wait | null): void {
    this.open({ waitingFor: wait && storableText(wait.reason), waitingUntil: wait?.until ?? null });
  }

  onActivity(): void {
    // A reader sees the draft grow, so there is nothing to store.
  }

  onDraft(text: string): void {
    this.updateDraft({ text });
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

  private updateDraft(change: Partial<Draft>): void {
    const draft = (this.draft = { ...this.draft, ...change });
    this.open({ draftJson: draft.text || draft.flight ? JSON.stringify(draft) : null });
  }

  private open(columns: Batch["columns"] = {}): Batch {
    this.timer ??= setTimeout(() => void this.commit(), WRITE_INTERVAL_MS).unref();
    this.batch ??= { columns: {}, messages: [], spend: new UnrecordedSpend() };
    Object.assign(this.batch.columns, columns);
    return this.batch;
  }

  private async writeBatch(): Promise<void> {
    const { batch } = this;
    const { id } = this.session;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.batch = null;
    if (!batch) return;
    const isProgress = batch.messages.some(({ role }) => role === "tool");
    await this.lease[isProgress ? "writeProgress" : "write"](async (tx) => {
      await reviseSession(tx, id, batch.columns);
      for (const message of batch.messages) await addEntry(tx, id, { type: "agent", message });
      for (const entry of batch.spend.entries) await recordSpend(tx, this.account, entry);
    });
    this.platform.signals.send(sessionTopic(id));
  }
}
