import type { Message } from "@/server/core/agents/conversation";
import type { Tokens } from "@/server/core/agents/usage";
import { count } from "@/server/core/text/text";
import { ASSUMED_WINDOW_TOKENS, type ContextWindow } from "@/server/models/context-window";
import { tokensRead } from "@/server/models/prompt-size";
import { readReplyText } from "@/server/models/reply-text";
import type { AgentHost } from "@/worker/agents/agent-host";
import { currentExchange } from "@/server/core/agents/exchange";
import { keepEnds, MessageClipper } from "./clip-messages";
import type { ModelCaller } from "./model-caller";
import { userMessage, visibleMessages } from "@/server/models/model-messages";

/** Of what the instructions, the tools and the prompt leave of the window. The rest is for the reply. */
const WORK_SHARE = 0.65;
/** Of that room, so that a summary and the next tool results fit in it together. */
const MESSAGE_SHARE = 0.4;
/** Keeps an error of estimate from tipping a call into a dearer price tier. */
const CHEAP_SHARE = 0.9;
const LEAST_ROOM_TOKENS = 256;
/** A model keeps a summary below this unasked. */
const USUAL_SUMMARY_WORDS = 1500;
const BYTES_PER_WORD = 8;
const MAX_TRIES = 5;

const SYSTEM = "You summarize an agent's unfinished work, so that it can go on from your summary alone.";
const REQUEST = `Summarize the transcript above for the agent that will carry on with the request. Keep what it needs: what the user asked for earlier, findings with exact names, paths and figures, files changed, commands run and their results, what failed, and what remains to do. Reply with the summary only.`;

/** Replaces a conversation that nears the model's window with a summary. The stored conversation keeps it all. */
export class Compactor {
  private readonly clipper = new MessageClipper();
  /** The provider's own count of the conversation, when it had this many entries. */
  private counted = { tokens: 0, entries: 0 };

  /** `preamble` is what every request holds besides the conversation. */
  constructor(
    private readonly host: AgentHost,
    private readonly caller: ModelCaller,
    private readonly window: ContextWindow,
    private readonly preamble: string,
  ) {}

  /** The conversation as the model gets it. */
  conversation(): Message[] {
    const { conversation } = this.host;
    return this.window.tokens === null ? conversation : this.clipper.clip(conversation, this.messageBytes());
  }

  recordSize(tokens: Tokens | null): void {
    if (tokens)
      this.counted = {
        tokens: tokensRead(tokens) + tokens.outputTokens,
        entries: this.host.conversation.length,
      };
  }

  /** A prompt alone, or a fresh summary, cannot be made shorter. */
  isPossible(): boolean {
    return visibleMessages(this.host.conversation).some(({ role }) => role === "assistant");
  }

  isDue(): boolean {
    if (!this.isPossible()) return false;
    const room = this.room();
    const work = this.estimate(transcribe(this.work()));
    const added = this.estimate(transcribe(visibleMessages(this.conversation().slice(this.counted.entries))));
    const isFull = Math.max(work, this.counted.tokens + added - this.fixedTokens()) > room;
    // Whatever the provider counts, a summary gains nothing while the conversation is only a small part of it.
    return isFull && work > room / 4;
  }

  /** Records a summary, or ends the agent. */
  async compact(): Promise<void> {
    const { host, caller } = this;
    const prompt = this.prompt();
    const opening = prompt === null ? [] : [userMessage(prompt)];
    const transcript = transcribe(this.work());
    const words = Math.round(this.messageBytes() / BYTES_PER_WORD);
    const length = words < USUAL_SUMMARY_WORDS ? ` Use at most ${count(words, "word")}.` : "";
    let maxBytes = Buffer.byteLength(transcript);
    for (let tries = 1; !host.outcome; tries++, maxBytes /= 2) {
      // This request has no tools, which leaves their place to the transcript.
      maxBytes = Math.min(maxBytes, (this.room() + this.estimate(this.preamble)) * this.window.bytesPerToken);
      // The start holds an earlier summary and the end holds the latest work, so the middle goes.
      const kept = keepEnds(transcript, maxBytes, () => "[… left out …]", 0.25);
      const request = userMessage(`<transcript>\n${kept}\n</transcript>\n\n${REQUEST}${length}`);
      const reply = await caller.call({ system: SYSTEM, messages: [...opening, request] });
      if (reply && !reply.fault) return this.recordSummary(readReplyText(reply.parts).text);
      if (reply?.fault && tries === MAX_TRIES) caller.giveUp(reply.fault);
    }
  }

  /** How many tokens the work may take: what fits, and what is still billed at the lowest rate. */
  private room(): number {
    const { cheapTokens } = this.window.limits;
    const fixed = this.fixedTokens();
    const cheap = (cheapTokens ?? Infinity) * CHEAP_SHARE - fixed;
    // Summaries would cost more than they save where the prompt alone nearly fills the tier.
    return Math.min(this.roomInWindow(), cheap > fixed / 4 ? cheap : Infinity);
  }

  private roomInWindow(): number {
    const free = (this.window.tokens ?? ASSUMED_WINDOW_TOKENS) - this.fixedTokens();
    // Some servers refuse a request whose output limit does not fit beside it.
    const besideReply = free - (this.window.limits.maxOutputTokens ?? 0);
    return Math.max(
      Math.min(free * WORK_SHARE, besideReply > free / 10 ? besideReply : free),
      LEAST_ROOM_TOKENS,
    );
  }

  private messageBytes(): number {
    return this.roomInWindow() * MESSAGE_SHARE * this.window.bytesPerToken;
  }

  private fixedTokens(): number {
    return this.estimate(this.preamble) + this.estimate(this.prompt() ?? "");
  }

  private estimate(text: string): number {
    return Buffer.byteLength(text) / this.window.bytesPerToken;
  }

  private prompt(): string | null {
    const [prompt] = currentExchange(this.host.conversation);
    return prompt?.role === "user" ? prompt.text : null;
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
    return visibleMessages(this.conversation()).filter((message) => message !== prompt);
  }
}

function transcribe(messages: Message[]): string {
  return messages.map(describe).join("\n\n");
}

function describe(message: Message): string {
  if (message.role === "tool") return `[result of ${message.name}]\n${message.output}`;
  if (message.role === "rejected") return "";
  const calls = message.role === "assistant" ? message.toolCalls : [];
  const lines = calls.map(({ name, input }) => `[call of ${name}] ${JSON.stringify(input)}`);
  return [`[${message.role}]`, message.text, ...lines].filter(Boolean).join("\n");
}
