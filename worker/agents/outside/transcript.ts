import { EventEmitter, once } from "node:events";
import { MAX_OUTPUT_LENGTH } from "@/server/core/agents/tool-declarations";
import type { ToolCall } from "@/server/core/agents/conversation";
import { BoundedText } from "@/server/platform/bounded-text";
import { type AgentHost, FLAWS } from "@/worker/agents/agent-host";
import type { ToolResult } from "@/worker/agents/agent-job";

/** Turns the pieces that a program reports into the messages of the host's conversation. */
export class Transcript {
  /** Recorded calls that have no result yet, in the order in which the model made them. */
  readonly openCalls: ToolCall[] = [];
  private reply = { text: "", reasoning: "", toolCalls: [] as ToolCall[] };
  private draft = "";
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(private readonly host: AgentHost) {}

  /** Text that led to no tool call and did not end the turn was only a remark on the way. */
  beginReply(): void {
    this.recordCalls();
    this.addReasoning(this.reply.text);
    this.reply.text = "";
    this.draft = "";
  }

  stream(piece: string): void {
    this.draft += piece;
    if (!this.host.outcome) this.host.observer.onDraft?.(this.draft);
  }

  addText(text: string): void {
    this.reply.text += text;
  }

  addReasoning(text: string): void {
    this.reply.reasoning = [this.reply.reasoning, text].filter(Boolean).join("\n\n");
  }

  addCall(call: ToolCall): void {
    this.reply.toolCalls.push(call);
  }

  /** Records the reply if it calls tools. One that calls none reads as the answer, so it waits for the turn's end. */
  recordCalls(): void {
    if (this.reply.toolCalls.length === 0) return;
    if (!this.host.outcome) this.openCalls.push(...this.reply.toolCalls);
    this.recordReply();
  }

  /** A call that the agent's end interrupted gets no result. */
  addResult(callId: string, { output, ...result }: ToolResult, { isLast = false } = {}): void {
    this.recordCalls();
    const index = this.openCalls.findIndex(({ id }) => id === callId);
    const [call] = index < 0 ? [] : this.openCalls.splice(index, 1);
    if (!call || (this.host.outcome && !isLast)) return;
    const shown = new BoundedText(MAX_OUTPUT_LENGTH).append(output).toString();
    this.host.record({ role: "tool", callId, name: call.name, ...result, output: shown });
    this.changes.emit("change");
  }

  /** Ends the agent if the model's reply is not whole. */
  checkFinish(finish: "length" | "refusal"): void {
    if (finish === "length" && this.reply.toolCalls.length + this.openCalls.length > 0) return;
    this.host.fail(...FLAWS[finish]);
  }

  /** The turn's final message. Null when the agent has ended, and then its unfinished text is kept for the reader. */
  endTurn(): string | null {
    const { text } = this.reply;
    if (!this.host.outcome) {
      this.recordReply();
      return text;
    }
    return this.cutTurn();
  }

  /** Ends a turn that has no final message. */
  cutTurn(): null {
    const unfinished = this.reply.text || this.draft;
    if (unfinished)
      this.host.record({ role: "assistant", text: unfinished, toolCalls: [], incomplete: true });
    // The call that ended the agent has its result still to come.
    if (!this.host.outcome) this.openCalls.length = 0;
    this.forgetReply();
    return null;
  }

  /** Resolves when a call or a result has been recorded, or the agent has ended. */
  async nextChange(): Promise<void> {
    await once(this.changes, "change", { signal: this.host.signal }).catch(() => undefined);
  }

  private recordReply(): void {
    const { reasoning, ...reply } = this.reply;
    if (!this.host.outcome)
      this.host.record({ role: "assistant", ...reply, ...(reasoning && { reasoning }) });
    this.forgetReply();
  }

  private forgetReply(): void {
    this.reply = { text: "", reasoning: "", toolCalls: [] };
    this.draft = "";
    this.changes.emit("change");
  }
}
