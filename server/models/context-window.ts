import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { count } from "@/server/core/text/text";
import type { ModelTarget } from "./catalog";
import type { ModelReply } from "./model-request";
import { askWhetherItFits } from "./ollama";
import { fewestTokens, promptBytes, tokensRead, USUAL_BYTES_PER_TOKEN } from "./prompt-size";
import { type ServedWindow, servedWindow, UNKNOWN_WINDOW } from "./served-window";
import { type Counts, judgeCounts, mayOllamaHaveCut } from "./silent-cut";
import { countImages } from "./tool-images";

/** In tokens. Null where nothing is known. */
export interface ModelLimits {
  /** The two that a person has set. */
  contextTokens: number | null;
  maxOutputTokens: number | null;
  /** The window in the price list. */
  listedTokens: number | null;
  /** The most input that is billed at the lowest rate. */
  cheapTokens: number | null;
}

export const ASSUMED_WINDOW_TOKENS = 128_000;
const SMALL_WINDOW_TOKENS = 16_000;

type Send = (options: LanguageModelV3CallOptions) => Promise<ModelReply>;

/** These hold a model in a window of their own choosing, and a reply can run into its end. */
const LOADING_SERVERS = ["llama.cpp", "Ollama", "LM Studio"];
const REFUSING_SERVERS = ["llama.cpp", "listing"];
const REMEDIES: Partial<Record<ServedWindow["server"], string>> = {
  "llama.cpp": "Start llama-server with a larger --ctx-size",
  Ollama: "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH",
  "LM Studio": "Load the model in LM Studio with a larger context length",
};
const WINDOW_IN_REFUSAL =
  /(?:maximum context length is|context size \(|maximum allowed input length of) ?(\d{4,8})\b/i;
const LEAST_BYTES_PER_TOKEN = 0.5;

/** One conversation's view of a model's context window. No reply to a prompt that was cut gets past it. */
export class ContextWindow {
  /** By the server's own counts, once it has given one. */
  bytesPerToken = USUAL_BYTES_PER_TOKEN;
  private served = UNKNOWN_WINDOW;
  /** What a refusal or a cut has shown. */
  private shownTokens: number | null = null;
  private readBefore: number | null = null;
  private hasWarned = false;

  constructor(
    private readonly target: ModelTarget,
    readonly limits: ModelLimits,
    private readonly warn: (text: string) => void = () => undefined,
  ) {}

  /** Null when nothing tells. A setting cannot widen what a server has loaded. */
  get tokens(): number | null {
    const { contextTokens, listedTokens } = this.limits;
    const loaded = LOADING_SERVERS.includes(this.served.server) ? this.served.tokens : null;
    const sizes = [contextTokens ?? this.served.tokens ?? listedTokens, loaded, this.shownTokens];
    const smallest = Math.min(...sizes.map((size) => size ?? Infinity));
    return Number.isFinite(smallest) ? smallest : null;
  }

  /** Completes "a window of N tokens". */
  get origin(): string {
    const { tokens, served } = this;
    if (tokens === this.limits.contextTokens) return "as set in Muster";
    if (tokens === this.limits.listedTokens) return "by the price list";
    return LOADING_SERVERS.includes(served.server) ? `as loaded by ${served.server}` : "by its server";
  }

  /** What a person should know before agents depend on this window. */
  warnings(): string[] {
    const { tokens, limits, target } = this;
    if (tokens === null) {
      const assumed = count(ASSUMED_WINDOW_TOKENS, "token");
      return [
        `The context window of ${target.id} is not known, so it counts as ${assumed}. Set it with ${this.setCommand}.`,
      ];
    }
    if (limits.contextTokens !== null && limits.contextTokens > tokens) {
      const set = count(limits.contextTokens, "token");
      return [`Muster's setting of ${set} cannot widen the window that the server gives. ${this.remedy}.`];
    }
    if (tokens >= SMALL_WINDOW_TOKENS) return [];
    return [
      `A context window of ${count(tokens, "token")} leaves agents little room to work. ${this.remedy}.`,
    ];
  }

  private get setCommand(): string {
    return `"muster model set ${this.target.provider.name}/${this.target.id} --context TOKENS"`;
  }

  /** How to get more room. */
  private get remedy(): string {
    const set = this.setCommand;
    if (
      this.tokens !== null &&
      this.tokens === this.limits.contextTokens &&
      this.tokens !== this.served.tokens
    )
      return `If its window is larger, say so with ${set}`;
    return (
      REMEDIES[this.served.server] ?? `Give the model a larger window on its server, and name it with ${set}`
    );
  }

  async discover({ afresh = false } = {}): Promise<void> {
    const isUnlisted = this.target.provider.kind === "openrouter" && this.limits.listedTokens === null;
    if (!this.target.provider.isOwnServer && !isUnlisted) return;
    const found = await servedWindow(this.target, { afresh });
    // A model that was unloaded comes back with the same window.
    this.served = { ...found, tokens: found.tokens ?? this.served.tokens };
  }

  /** A prompt that does not fit gives a `context-length` fault, whether the server refuses it or cuts it. */
  async request(given: LanguageModelV3CallOptions, send: Send): Promise<ModelReply> {
    const options = { ...given, maxOutputTokens: this.limits.maxOutputTokens ?? given.maxOutputTokens };
    await this.discover();
    // The server may have been restarted with more room since it was asked.
    if (this.isPlainlyTooLong(options)) await this.discover({ afresh: true });
    if (this.isPlainlyTooLong(options)) return this.overflowed(NO_REPLY);
    const reply = await send(options);
    if (reply.fault?.kind === "context-length") return this.learnFromRefusal(reply, reply.fault);
    if (reply.fault) return reply;
    if (this.target.provider.isOwnServer && (await this.wasCut(options, reply)))
      return this.overflowed(reply);
    if (reply.tokens && options.tools) this.calibrate(options, tokensRead(reply.tokens));
    return reply;
  }

  private isPlainlyTooLong(options: LanguageModelV3CallOptions): boolean {
    const { tokens, served } = this;
    if (tokens === null || !this.target.provider.isOwnServer || REFUSING_SERVERS.includes(served.server))
      return false;
    if (served.server === "unknown" && this.limits.contextTokens === null) return false;
    if (promptBytes(options) / USUAL_BYTES_PER_TOKEN <= tokens) return false;
    // Ollama can be asked for the truth, so a close case is not settled by an estimate.
    return served.server !== "Ollama" || fewestTokens(options) > tokens;
  }

  private async wasCut(
    options: LanguageModelV3CallOptions,
    { tokens, finish }: ModelReply,
  ): Promise<boolean> {
    const { server } = this.served;
    const read = tokens ? tokensRead(tokens) : 0;
    // By now the model is loaded, perhaps with another window than before, which Ollama does at any time.
    const isUnsure = server === "Ollama" || read + (tokens?.outputTokens ?? 0) > (this.served.tokens ?? -1);
    if (isUnsure && LOADING_SERVERS.includes(server)) await this.discover({ afresh: true });
    const windowTokens = this.served.tokens ?? (server === "Ollama" ? null : this.tokens);
    const counts: Counts = { read, readBefore: options.tools ? this.readBefore : null, windowTokens };
    if (tokens && LOADING_SERVERS.includes(server) && this.served.tokens !== null) {
      // At the window's end a server stops the reply, or forgets the start of the prompt and goes on.
      const left = this.served.tokens - read - tokens.outputTokens;
      if (left < 0 || (left <= 1 && finish?.unified === "length")) return true;
    }
    if (REFUSING_SERVERS.includes(server)) return false;
    if (server === "Ollama" && (!tokens || mayOllamaHaveCut(options, counts) || this.seemsTooLong(options))) {
      const fits = await askWhetherItFits(this.target, options);
      if (fits === false || (fits === null && this.seemsTooLong(options))) return true;
    }
    const verdict = judgeCounts(options, counts);
    if (verdict === "cut" && this.served.tokens === null) this.shownTokens = read;
    if (verdict === "doubtful" && server !== "Ollama") this.warnOfDoubt(options, read);
    return verdict === "cut";
  }

  private seemsTooLong(options: LanguageModelV3CallOptions): boolean {
    return promptBytes(options) / this.bytesPerToken > (this.served.tokens ?? Infinity);
  }

  private warnOfDoubt(options: LanguageModelV3CallOptions, read: number): void {
    if (this.hasWarned || this.tokens !== null) return;
    this.hasWarned = true;
    const sent = Math.round(promptBytes(options) / USUAL_BYTES_PER_TOKEN);
    this.warn(
      `${this.target.provider.name} counted ${count(read, "token")} of input where about ${count(sent, "token")} were sent. Unless the rest came from its cache, it has cut the conversation. ${this.remedy}.`,
    );
  }

  private calibrate(options: LanguageModelV3CallOptions, read: number): void {
    this.readBefore = read;
    if (countImages(options.prompt) > 0) return;
    const ratio = promptBytes(options) / read;
    if (ratio >= LEAST_BYTES_PER_TOKEN && ratio <= USUAL_BYTES_PER_TOKEN) this.bytesPerToken = ratio;
  }

  private learnFromRefusal(reply: ModelReply, fault: NonNullable<ModelReply["fault"]>): ModelReply {
    const named = WINDOW_IN_REFUSAL.exec(fault.detail)?.[1];
    if (named) this.shownTokens = Number(named);
    const remedy = REMEDIES[this.served.server];
    return remedy ? { ...reply, fault: { ...fault, detail: `${fault.detail}. ${remedy}.` } } : reply;
  }

  private overflowed(reply: ModelReply): ModelReply {
    const size = this.tokens === null ? "" : ` of ${count(this.tokens, "token")}`;
    const detail = `The conversation does not fit the context window${size} of ${this.target.id}, so the model cannot answer from all of it. ${this.remedy}, or shorten the prompt.`;
    return { ...reply, fault: { kind: "context-length", detail, retryAfterMs: null } };
  }
}

const NO_REPLY: ModelReply = { parts: [], finish: null, tokens: null, reportedCostUsd: null, fault: null };
