import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import type { Message } from "@/server/core/agents/conversation";
import { storableText } from "@/server/core/text/text";
import type { Usage } from "@/server/core/agents/usage";
import type { AgentObserver } from "@/worker/agents/agent-job";
import type { Call, Journal } from "./journal";

const ACTIVITY_RESOLUTION_MS = 2000;

/** Journals what one agent says, spends and waits for. */
export class CallRecorder implements AgentObserver {
  private waitingSinceMs: number | null = null;
  private lastActions = "";

  constructor(
    private readonly journal: Journal,
    private readonly call: Call,
    private nextPosition: number,
    readonly beforeModelCall: () => Promise<Pause | null>,
  ) {}

  onMessage(message: Message): void {
    this.journal.addMessage(this.call, this.nextPosition++, message);
    this.journal.updateCall(this.call, { lastActivityAt: new Date() });
    if (message.role !== "assistant") return;
    const actions = JSON.stringify(message.toolCalls.map(({ name, input }) => [name, input]));
    if (message.toolCalls.length > 0 && actions !== this.lastActions) {
      this.journal.updateCall(this.call, { efficientTurns: this.call.efficientTurns + 1 });
    }
    this.lastActions = actions;
  }

  onUsage(usage: Usage): void {
    this.journal.addUsage(this.call, usage);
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
