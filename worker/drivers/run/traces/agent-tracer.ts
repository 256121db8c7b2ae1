import type { Message, ToolCall } from "@/server/core/agents/conversation";
import type { Usage } from "@/server/core/agents/usage";
import type { SecretMask } from "@/server/platform/secret-mask";
import type { SpanRecord } from "@/server/platform/traces/span-record";
import type { Call } from "@/worker/drivers/run/journal";
import { contentJson, modelAttributes, toGenAiMessage, usageAttributes } from "./gen-ai";

type Span = Omit<SpanRecord, "traceId" | "parentId">;

/** Makes the spans of one agent's model calls and tools from what it reports, which is the same on every runtime. */
export class AgentTracer {
  /** When what the agent does now began. An outside program tells only of what has ended. */
  private sinceMs = Date.now();
  private isCalling = false;
  /** A model call that has ended, and whose reply may still be recorded. */
  private lastCall: Span | null = null;
  private input: object[] = [];
  private output: object[] = [];
  private readonly toolCalls = new Map<string, ToolCall>();

  constructor(
    private readonly add: (span: Span) => void,
    /** Its model is the one in use, which an outside runtime names only once it has started. */
    private readonly call: Pick<Call, "id" | "model">,
    /** Null when no prompt, answer or tool's text may be sent. */
    private readonly secrets: SecretMask | null,
  ) {}

  beginModelCall(): void {
    this.flush();
    this.isCalling = true;
    this.sinceMs = Date.now();
  }

  onUsage(usage: Usage): void {
    this.flush();
    this.lastCall = this.modelSpan(usageAttributes(usage));
  }

  /** `fault` is the kind of the provider's fault, if there was one. */
  endModelCall(fault: string | undefined): void {
    if (this.isCalling) this.lastCall = this.modelSpan({});
    if (this.lastCall && fault) this.lastCall.error = { type: fault };
    if (fault) this.flush();
  }

  onMessage(message: Message): void {
    if (message.role === "assistant") for (const call of message.toolCalls) this.toolCalls.set(call.id, call);
    if (message.role === "tool") this.addTool(message);
    const shown = this.secrets && toGenAiMessage(message);
    if (shown) (message.role === "assistant" ? this.output : this.input).push(shown);
    if (message.role === "assistant" && this.lastCall) this.flush();
  }

  flush(): void {
    if (!this.lastCall) return;
    Object.assign(this.lastCall.attributes, this.content("gen_ai.output.messages", this.output));
    this.add(this.lastCall);
    this.lastCall = null;
    this.output = [];
  }

  private modelSpan(usage: Span["attributes"]): Span {
    const model = modelAttributes(this.call.model);
    const input = this.content("gen_ai.input.messages", this.input);
    this.input = [];
    this.isCalling = false;
    return {
      ...this.untilNow(),
      name: `chat ${String(model["gen_ai.request.model"] ?? "")}`.trim(),
      isClient: true,
      attributes: {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": this.call.id,
        ...model,
        ...usage,
        ...input,
      },
    };
  }

  private addTool({ callId, name, output, isError }: Extract<Message, { role: "tool" }>): void {
    this.flush();
    this.add({
      ...this.untilNow(),
      name: `execute_tool ${name}`,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": callId,
        "gen_ai.tool.type": "function",
        ...this.content("gen_ai.tool.call.arguments", this.toolCalls.get(callId)?.input),
        ...this.content("gen_ai.tool.call.result", output),
      },
      error: isError ? { type: "tool_error" } : undefined,
    });
    this.toolCalls.delete(callId);
  }

  private untilNow(): Pick<Span, "startMs" | "endMs"> {
    const startMs = this.sinceMs;
    this.sinceMs = Date.now();
    return { startMs, endMs: this.sinceMs };
  }

  private content(name: string, value: unknown): Span["attributes"] {
    return this.secrets && value !== undefined ? { [name]: contentJson(value, this.secrets) } : {};
  }
}
