import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import type { Message } from "@/server/core/agents/conversation";
import { isSteering } from "@/server/core/agents/steering";
import { storableText } from "@/server/core/text/text";
import { roundUsd, type Usage } from "@/server/core/agents/usage";
import type { Reported } from "@/server/core/measurements/measurement-events";
import type { AgentObserver, CallEnd, NextCall } from "@/worker/agents/agent-job";
import type { Spender } from "@/worker/drivers/shared/spender";
import type { Call, Journal } from "./journal";
import type { SteeringInbox } from "./steering-inbox";
import type { AgentTracer } from "./traces/agent-tracer";

const ACTIVITY_RESOLUTION_MS = 2000;

export type CallSpender = Pick<Spender, "beforeCall" | "afterCall">;

/** Journals what one agent says, spends and waits for. */
export class CallRecorder implements AgentObserver {
  /** Set while traces are on. */
  tracer: AgentTracer | undefined;
  private waitingSinceMs: number | null = null;
  private lastActions = "";

  constructor(
    private readonly journal: Journal,
    private readonly call: Call,
    private readonly prompt: string,
    /** The agent's own messages so far. */
    readonly conversation: Message[],
    private readonly spender: CallSpender,
    private readonly inbox: SteeringInbox,
  ) {}

  async beforeModelCall(next: NextCall): Promise<Pause | null> {
    const pause = await this.spender.beforeCall(next);
    if (pause || next.signal.aborted) return pause;
    this.journal.beginFlight(this.call, next.promptTokens);
    this.tracer?.beginModelCall();
    return null;
  }

  afterModelCall({ fault, hasHungUp }: CallEnd): void {
    this.tracer?.endModelCall(hasHungUp ? "aborted" : fault);
    this.journal.endFlight(this.call, { isLost: hasHungUp });
    this.spender.afterCall();
  }

  unreadMessages(): Promise<Message[]> {
    return this.inbox.unread(this.call.id, this.conversation);
  }

  onMessage(message: Message): void {
    this.journal.addMessage(this.call, this.conversation.length, message, this.prompt);
    this.conversation.push(message);
    this.tracer?.onMessage(message);
    this.journal.updateCall(this.call, { lastActivityAt: new Date() });
    if (isSteering(message)) this.journal.updateCall(this.call, { steeredByName: message.steering.by });
    if (message.role !== "assistant") return;
    const actions = JSON.stringify(message.toolCalls.map(({ name, input }) => [name, input]));
    if (message.toolCalls.length > 0 && actions !== this.lastActions) {
      this.journal.updateCall(this.call, { efficientTurns: this.call.efficientTurns + 1 });
    }
    this.lastActions = actions;
  }

  onUsage(usage: Usage): void {
    this.tracer?.onUsage(usage);
    this.journal.addUsage(this.call, usage);
    this.spender.afterCall(usage.costUsd ?? 0);
  }

  /** What a command says that it spent. One that is interrupted and runs again has spent both times. */
  onReport(reported: Reported): void {
    const { journal, call } = this;
    journal.updateCall(call, { pricedCostUsd: roundUsd(call.pricedCostUsd + (reported.costUsd ?? 0)) });
    journal.addReported(reported);
    this.spender.afterCall(reported.costUsd ?? 0);
  }

  onWait(wait: Wait | null): void {
    if (wait === null && this.waitingSinceMs === null) return;
    const now = Date.now();
    this.journal.updateCall(this.call, {
      waitingFor: wait && storableText(wait.reason),
      waitingUntil: wait?.until ?? null,
      waitedMs: this.call.waitedMs + now - (this.waitingSinceMs ?? now),
    });
    this.waitingSinceMs = wait && now;
  }

  onActivity(): void {
    const now = new Date();
    const sinceMs = now.getTime() - (this.call.lastActivityAt?.getTime() ?? 0);
    if (sinceMs > ACTIVITY_RESOLUTION_MS) this.journal.updateCall(this.call, { lastActivityAt: now });
  }

  onModel(model: string): void {
    if (!this.call.model?.startsWith(model))
      this.journal.updateCall(this.call, { model: storableText(model) });
  }

  onRuntimeRef(runtimeRef: string): void {
    this.journal.updateCall(this.call, { runtimeRef });
  }
}
