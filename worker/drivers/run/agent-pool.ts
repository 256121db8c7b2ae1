import type { AgentOutcome, Pause } from "@/server/core/agents/agent-outcome";
import type { NextCall } from "@/worker/agents/agent-job";
import type { Spender } from "@/worker/drivers/shared/spender";
import type { AskedCall, CallLedger, FinalOutcome } from "./call-ledger";
import type { CallPerformer } from "./call-performer";
import type { DriveState } from "./drive-state";
import { SpendingGuard } from "./spending-guard";

interface Slot {
  asked: AskedCall;
  abort: AbortController;
  finished: Promise<void>;
}

/** Runs a run's agents in the order asked, so many at once, while its caps allow. */
export class AgentPool {
  /** Set once some call cannot go on. The run pauses when the rest have finished. */
  pause: Pause | null = null;

  private readonly guard: SpendingGuard;
  private queued = new Map<string, AskedCall>();
  private readonly slots = new Map<string, Slot>();
  private isStarting = true;
  private isDraining = false;

  constructor(
    private readonly state: DriveState,
    private readonly ledger: CallLedger,
    private readonly performer: CallPerformer,
  ) {
    this.guard = new SpendingGuard(state);
  }

  /** True when no agent works and none will start, although the run has not ended. */
  get isParked(): boolean {
    return this.slots.size === 0 && (this.pause !== null || !this.isStarting);
  }

  /** How many more calls would start without waiting for an agent to end. */
  get room(): number {
    return this.state.settings.concurrency - this.slots.size - this.queued.size;
  }

  add(asked: AskedCall): void {
    if (asked.call.cancelledByName === null) this.queued.set(asked.call.id, asked);
    else this.ledger.settle(asked, cancellation(asked)).catch(this.state.fail);
  }

  fill(): void {
    for (const asked of this.queued.values()) {
      if (!this.isStarting || this.slots.size >= this.state.settings.concurrency || this.isOutOfMoney) return;
      // A call that was interrupted has already been counted against the agent cap.
      const pause = asked.call.startedAt === null ? this.guard.beforeNewAgent() : null;
      if (pause) this.hold(pause);
      else this.start(asked);
    }
  }

  cancel(callId: string, byName: string): void {
    const asked = this.queued.get(callId) ?? this.slots.get(callId)?.asked;
    if (!asked) return;
    asked.call.cancelledByName = byName;
    if (this.queued.delete(callId)) this.add(asked);
    else this.slots.get(callId)?.abort.abort();
  }

  /** An agent at work starts over once it and its commands have ended. */
  retry(callId: string, byName: string): void {
    const slot = this.slots.get(callId);
    const waiting = this.queued.get(callId);
    if (waiting) this.startOver(waiting);
    // A slot stays taken a little after its outcome is settled.
    else if (slot?.asked.call.id === callId && slot.asked.call.endedAt === null) {
      slot.asked.call.retriedByName = byName;
      slot.abort.abort();
    }
  }

  /** Its new call is the next to start. */
  startOver(asked: AskedCall): void {
    this.queued.delete(asked.call.id);
    this.ledger.replace(asked);
    this.queued = new Map([[asked.call.id, asked], ...this.queued]);
    this.state.notify();
  }

  /** Lets the agents at work finish, and starts no more. */
  stopStarting(): void {
    this.isStarting = false;
    this.state.notify();
  }

  /** Sets each agent aside before its next model call. Another drive continues it from its conversation. */
  drain(): void {
    this.isDraining = true;
    this.abortWaiting();
    this.stopStarting();
  }

  /** Resolves once every agent and each of its commands has ended. */
  async close(): Promise<void> {
    this.isStarting = false;
    for (const { abort } of this.slots.values()) abort.abort();
    await Promise.all(Array.from(this.slots.values(), (slot) => slot.finished));
    await this.guard.close();
  }

  private get isOutOfMoney(): boolean {
    return this.pause !== null && this.pause.cause !== "agent-cap";
  }

  private hold(pause: Pause): void {
    if (!this.isOutOfMoney) this.pause = pause;
    if (this.isOutOfMoney) this.abortWaiting();
  }

  private abortWaiting(): void {
    for (const { asked, abort } of this.slots.values()) if (asked.call.waitingFor !== null) abort.abort();
  }

  private start(asked: AskedCall): void {
    const { journal, fail, notify } = this.state;
    const { call } = asked;
    if (call.startedAt === null) journal.progress.agentsStarted++;
    journal.updateCall(call, { status: "running", startedAt: call.startedAt ?? new Date() });
    journal.updateRun({ phase: call.phase });
    const abort = new AbortController();
    const spender = this.guard.newSpender();
    // The slot stays taken until the answer is committed, so a crash repeats no more calls than run at once.
    const finished = this.performer
      .perform(asked, abort.signal, {
        beforeCall: (next) => this.beforeModelCall(abort, spender, next),
        afterCall: (costUsd) => spender.afterCall(costUsd),
      })
      .finally(() => spender.afterCall())
      .then((outcome) => this.record(asked, outcome))
      .then(() => {
        this.slots.delete(call.id);
        this.fill();
        notify();
      }, fail);
    this.queued.delete(call.id);
    this.slots.set(call.id, { asked, abort, finished });
  }

  private async beforeModelCall(
    abort: AbortController,
    spender: Spender,
    next: NextCall,
  ): Promise<Pause | null> {
    try {
      const pause = this.isOutOfMoney || this.isDraining ? null : await spender.beforeCall(next);
      await this.state.lease.confirm();
      if (this.isDraining) abort.abort();
      return this.isOutOfMoney ? this.pause : pause;
    } catch (error) {
      // A fault of the database must not be taken for the agent's own.
      abort.abort();
      this.state.fail(error);
      return null;
    }
  }

  private async record(asked: AskedCall, outcome: AgentOutcome): Promise<void> {
    if (asked.call.retriedByName !== null) return this.startOver(asked);
    if (outcome.status === "answered" || outcome.status === "failed")
      return this.ledger.settle(asked, outcome);
    if (asked.call.cancelledByName !== null) return this.ledger.settle(asked, cancellation(asked));
    if (outcome.status === "paused") this.hold(outcome.pause);
    this.state.journal.updateCall(asked.call, { status: "queued" });
  }
}

function cancellation({ call }: AskedCall): FinalOutcome {
  return {
    status: "failed",
    cause: "cancelled",
    message: `Cancelled by ${call.cancelledByName ?? ""}`,
    tries: 0,
  };
}
