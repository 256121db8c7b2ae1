import type { Message } from "@/server/core/agents/conversation";
import type { Tokens } from "@/server/core/agents/usage";
import { textOf } from "@/server/models/model-request";
import type { AgentHost } from "@/worker/agents/agent-host";
import { currentExchange } from "@/worker/agents/exchange";
import type { ModelCaller } from "./model-caller";
import { CHARACTERS_PER_TOKEN, estimateTokens, userMessage, visibleMessages } from "./model-messages";

const ASSUMED_WINDOW_TOKENS = 128_000;
/** Leaves room for the next tool results and for the reply, which counts against the window too. */
const FULL_SHARE = 0.65;
const MAX_TRIES = 5;

const SYSTEM = "You summarize an agent's unfinished work, so that it can go on from your summary alone.";
const REQUEST = `Summarize the transcript above for the agent that will carry on with the request. Keep what it needs: what the user asked for earlier, findings with exact names, paths and figures, files changed, commands run and their results, what failed, and what remains to do. Reply with the summary only.`;

/** Replaces a conversation that nears the model's window with a summary. The stored conversation keeps it all. */
export class Compactor {
  private readonly fullTokens: number;
  /** The provider's own count of the conversation, when it had this many entries. */
  private counted = { tokens: 0, entries: 0 };

  constructor(
    private readonly host: AgentHost,
    private readonly caller: ModelCaller,
    windowTokens: number | null,
  ) {
    this.fullTokens = (windowTokens ?? ASSUMED_WINDOW_TOKENS) * FULL_SHARE;
  }

  recordSize(tokens: Tokens | null): void {
    if (!tokens) return;
    const total = tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens + tokens.outputTokens;
    this.counted = { tokens: total, entries: this.host.conversation.length };
  }

  /** A prompt alone, or a fresh summary, cannot be made shorter. */
  isPossible(): boolean {
    return visibleMessages(this.host.conversation).some(({ role }) => role === "assistant");
  }

  isDue(): boolean {
    if (!this.isPossible()) return false;
    const { conversation } = this.host;
    const added = estimateTokens(visibleMessages(conversation.slice(this.counted.entries)));
    // Whatever the provider counts, a summary gains nothing while the conversation is only a small part of it.
    return this.counted.tokens + added > this.fullTokens && estimateTokens(this.work()) > this.fullTokens / 4;
  }

  /** Records a summary, or ends the agent. */
  async compact(): Promise<void> {
    const { host, caller } = this;
    const [prompt] = currentExchange(host.conversation);
    const opening = prompt?.role === "user" ? [userMessage(prompt.text)] : [];
    const transcript = this.work().map(describe).join("\n\n");
    let maxLength = Math.min(transcript.length, this.fullTokens * CHARACTERS_PER_TOKEN);
    for (let tries = 1; !host.outcome; tries++, maxLength /= 2) {
      const request = userMessage(
        `<transcript>\n${keepEnds(transcript, maxLength)}\n</transcript>\n\n${REQUEST}`,
      );
      const reply = await caller.call({ system: SYSTEM, messages: [...opening, request] });
      if (reply && !reply.fault) return this.recordSummary(textOf(reply.parts, "text"));
      if (reply?.fault && tries === MAX_TRIES) caller.giveUp(reply.fault);
    }
  }

  private recordSummary(text: string): void {
    if (!text.trim()) {
      return this.host.fail(
        "context-length",
        "The conversation outgrew the model, which gave no summary of it.",
      );
    }
    this.host.record({ role: "summary", text });
    this.counted = { tokens: 0, entries: 0 };
  }

  /** All that a summary would replace. The prompt stays as it is. */
  private work(): Message[] {
    const [prompt] = currentExchange(this.host.conversation);
    return visibleMessages(this.host.conversation).filter((message) => message !== prompt);
  }
}

function describe(message: Message): string {
  if (message.role === "tool") return `[result of ${message.name}]\n${message.output}`;
  if (message.role === "rejected") return "";
  const calls = message.role === "assistant" ? message.toolCalls : [];
  const lines = calls.map(({ name, input }) => `[call of ${name}] ${JSON.stringify(input)}`);
  return [`[${message.role}]`, message.text, ...lines].filter(Boolean).join("\n");
}

/** The start holds an earlier summary and the end holds the latest work, so the middle goes. */
function keepEnds(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const start = text.slice(0, maxLength / 4);
  return `${start}\n[… left out …]\n${text.slice(text.length - (maxLength - start.length))}`.toWellFormed();
}
