import { createHash } from "node:crypto";
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
} from "@ai-sdk/provider";
import type { Effort } from "@/server/core/runs/script-protocol";
import { providerOptions, systemPromptOptions } from "@/server/models/call-options";
import type { ModelTarget } from "@/server/models/catalog";
import type { ContextWindow } from "@/server/models/context-window";
import { type LatestAnswers, latestAnswers } from "@/server/models/latest-answers";
import { type ModelReply, type OnChunk, requestReply, textOf } from "@/server/models/model-request";
import { describeFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import { type ProviderGate, providerGate } from "@/server/models/provider-gate";
import { usageOfReply } from "@/server/models/reply-usage";
import { showsOutage } from "@/server/models/shared-faults";
import { AwakeTimer } from "@/server/platform/awake-time";
import type { AgentHost } from "@/worker/agents/agent-host";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { FaultStreak } from "./fault-streak";
import { PrefixSharing, type SharedRequest } from "./prefix-sharing";
import { estimateTokens } from "@/server/models/model-messages";
import { countImages } from "@/server/models/tool-images";

const MAX_RATE_LIMITED_TRIES = 8;
/** A provider that turns every agent away this often is out of an allowance, and the run had better pause. */
const MAX_COOL_DOWNS_IN_A_ROW = 9;

const FAULTS_OF_MESSAGES: FaultKind[] = ["context-length", "stale-reasoning"];

const ABOUT_IMAGES = /image|vision|multi-?modal|mmproj/i;

const PROBE: LanguageModelV3Message[] = [
  { role: "user", content: [{ type: "text", text: "This is a connection test. Reply with the word OK." }] },
];

/** What one model call has met so far. */
interface Tries {
  beganAt: number;
  rateLimited: number;
  streak: FaultStreak;
}

export interface ModelCall {
  system: string;
  messages: LanguageModelV3Message[];
  tools?: LanguageModelV3FunctionTool[];
  streamsDraft?: boolean;
  /** Muster hangs up after this long. */
  patienceMs?: number;
}

/** With `silentRequestAt`, Muster hung up on the request that it made at that time. */
type Reply = ModelReply & { silentRequestAt?: number };

/** Makes one agent's model calls: through the provider's gate, billed, and retried while that can help. */
export class ModelCaller {
  /** As `provider/model`. */
  readonly model: string;
  /** Nothing says beforehand whether a model takes images, so the first refusal tells. */
  takesImages = true;
  private readonly host: AgentHost;
  private readonly cacheKey: string;
  private readonly gate: ProviderGate;
  private readonly answers: LatestAnswers;
  private sharing: PrefixSharing | null;
  private reasoning: { effort: Effort | undefined; variant: string | undefined } | null;

  constructor(
    private readonly setup: RuntimeSetup,
    private readonly target: ModelTarget,
    private readonly window: ContextWindow,
  ) {
    this.model = `${target.provider.name}/${target.id}`;
    this.host = setup.host;
    this.cacheKey = cacheKeyOf(setup.host);
    this.sharing = PrefixSharing.open(setup.host, target);
    this.gate = providerGate(setup.platform, target.provider.name);
    this.answers = latestAnswers(setup.platform.db);
    this.reasoning = { effort: setup.host.job.effort, variant: target.variant };
  }

  /** Null when the agent has ended, or must ask again without images. A reply has a fault only if other messages could mend it. */
  async call(call: ModelCall): Promise<ModelReply | null> {
    const tries = { beganAt: performance.now(), rateLimited: 0, streak: this.openStreak(call) };
    while (!this.host.outcome) {
      const reply = await this.request(call);
      if (!reply) continue;
      if (!reply.fault || FAULTS_OF_MESSAGES.includes(reply.fault.kind)) return reply;
      if (reply.silentRequestAt !== undefined) await tries.streak.judgeSilence(reply.silentRequestAt);
      else if (this.dropImages(reply.fault, call)) return null;
      if (this.host.signal.aborted) this.keepUnfinishedText(reply, call);
      else await this.recover(reply.fault, reply.parts, tries);
    }
    return null;
  }

  giveUp(fault: ProviderFault): void {
    this.host.endWithFault(fault.kind, describeFault(fault, this.target.provider), fault.retryAfterMs);
  }

  /** Null when no request was made. */
  private async request(call: ModelCall): Promise<Reply | null> {
    // Before the gate, so that an agent which waits for a sibling takes no turn from it.
    const shared = this.sharing && (await this.sharing.prepare(call));
    try {
      return await this.send(call, shared);
    } finally {
      shared?.ended();
    }
  }

  private async send(call: ModelCall, shared: SharedRequest | null): Promise<Reply | null> {
    const { host } = this;
    const pass = await this.gate.enter(host.signal, host.recordWait);
    if (!pass) return null;
    const line = new AbortController();
    const signal = AbortSignal.any([host.signal, line.signal]);
    let fault: FaultKind | undefined;
    let patience: AwakeTimer | undefined;
    try {
      if (!(await host.mayCallModel({ promptTokens: estimateTokens(call) })) || !pass.start()) return null;
      const askedAt = performance.now();
      if (call.patienceMs !== undefined) patience = new AwakeTimer(call.patienceMs, () => line.abort());
      host.takeOverSilence = () => {
        if (this.isSilenceShared(askedAt)) line.abort();
        return line.signal.aborted;
      };
      const onChunk: OnChunk = (text) => {
        host.recordActivity();
        if (text !== null && call.streamsDraft) host.observer.onDraft?.(text);
      };
      const reply = await this.window.request(this.optionsFor(call, shared, signal), (options) =>
        requestReply(this.target, options, onChunk, shared?.responseBegan),
      );
      fault = reply.fault?.kind;
      const usage = usageOfReply(reply, call, this.setup.models, this.model);
      if (usage) host.recordUsage(usage);
      if (!reply.fault) this.answers.record(this.model, askedAt);
      if (!reply.fault) pass.succeeded();
      else if (call.streamsDraft && reply.parts.length > 0) host.observer.onDraft?.("");
      if (reply.fault?.kind === "rate-limit") await pass.rateLimited(reply.fault.retryAfterMs);
      return line.signal.aborted ? { ...reply, silentRequestAt: askedAt } : reply;
    } finally {
      patience?.clear();
      host.takeOverSilence = null;
      host.observer.afterModelCall?.({ fault, hasHungUp: signal.aborted });
      await pass.leave();
    }
  }

  /** One silent request is its agent's own trouble. Several, while the model answers none, may be an outage. */
  private isSilenceShared(askedAt: number): boolean {
    if (this.answers.hasAnsweredSince(this.model, askedAt)) return false;
    return this.answers.recordSilence(this.model) || this.gate.callsInFlight > 1;
  }

  private optionsFor(
    { system, messages, tools }: ModelCall,
    shared: SharedRequest | null,
    abortSignal: AbortSignal,
  ): LanguageModelV3CallOptions {
    const target = { ...this.target, variant: this.reasoning?.variant };
    return {
      prompt: [
        { role: "system", content: system, providerOptions: systemPromptOptions(target) },
        ...(shared?.messages ?? messages),
      ],
      tools,
      providerOptions: providerOptions(target, this.reasoning?.effort, {
        own: this.cacheKey,
        shared: shared?.key,
      }),
      abortSignal,
    };
  }

  private keepUnfinishedText({ parts }: ModelReply, { streamsDraft }: ModelCall): void {
    const text = textOf(parts, "text");
    if (text && streamsDraft) this.host.record({ role: "assistant", text, toolCalls: [], incomplete: true });
  }

  private openStreak({ system, tools }: ModelCall): FaultStreak {
    return new FaultStreak({
      host: this.host,
      provider: this.target.provider,
      outageMs: this.setup.platform.env.outageMs,
      hasAnsweredSince: (time) => this.answers.hasAnsweredSince(this.model, time),
      // With the same tools, since a server that fails on those fails every agent.
      probe: (patienceMs) => this.request({ system, tools, messages: PROBE, patienceMs }),
    });
  }

  /** Returns when the call may be made again, or has been given up. */
  private async recover(fault: ProviderFault, parts: ModelReply["parts"], tries: Tries): Promise<void> {
    if (fault.kind === "rate-limit") return this.boundRateLimits(fault, tries);
    if (fault.kind === "rejected" && (this.dropReasoningLevel(fault) || this.dropSharing(fault))) return;
    if (fault.kind !== "passing" && fault.kind !== "cut-off") return this.giveUp(fault);
    const hadBegunToReply = parts.some((part) => !("text" in part) || part.text !== "");
    await tries.streak.recover(fault, hadBegunToReply);
  }

  private boundRateLimits(fault: ProviderFault, tries: Tries): void {
    const isLastTry = ++tries.rateLimited >= MAX_RATE_LIMITED_TRIES;
    const isDown = showsOutage(fault) && !this.answers.hasAnsweredSince(this.model, tries.beganAt);
    const hasWaited =
      tries.rateLimited > 2 && performance.now() - tries.beganAt >= this.setup.platform.env.outageMs;
    if (isDown && (isLastTry || hasWaited))
      return this.host.pauseForOutage(describeFault(fault, this.target.provider));
    if (isLastTry) return this.giveUp(fault);
    if (this.gate.coolDownsInARow < MAX_COOL_DOWNS_IN_A_ROW) return;
    this.gate.coolDownsInARow = 0;
    const message = `${this.target.provider.name} keeps refusing calls for its rate limit. Check the account's limits. It said: ${fault.detail}`;
    this.host.end({ status: "paused", pause: { cause: "quota", message } });
  }

  /** Effort is ignored where a model has no such control, and some servers say so only by refusing it. */
  private dropReasoningLevel({ detail }: ProviderFault): boolean {
    if (!(this.reasoning?.effort ?? this.reasoning?.variant) || !/reasoning|effort|think/i.test(detail))
      return false;
    this.reasoning = null;
    this.host.record({
      role: "notice",
      text: `Going on without a reasoning level, which ${this.model} refused: ${detail}`,
    });
    return true;
  }

  /** Some servers answer with 404 or 500, so their words count too. */
  private dropImages({ kind, detail }: ProviderFault, { messages }: ModelCall): boolean {
    if (countImages(messages) === 0 || (kind !== "rejected" && !ABOUT_IMAGES.test(detail))) return false;
    if (kind === "rate-limit" || kind === "quota") return false;
    this.takesImages = false;
    this.host.record({
      role: "notice",
      text: `Going on without images, which ${this.model} refused: ${detail}`,
    });
    return true;
  }

  /** A gateway may know fewer of a provider's cache marks than the provider does. */
  private dropSharing({ detail }: ProviderFault): boolean {
    if (!this.sharing || !/cache.?(control|point|breakpoint)/i.test(detail)) return false;
    this.sharing = null;
    this.host.record({
      role: "notice",
      text: `Going on without marking the shared prompt for the cache, which ${this.model} refused: ${detail}`,
    });
    return true;
  }
}

/** Made of what a restart leaves the same. */
function cacheKeyOf({ job, conversation }: AgentHost): string {
  const identity = JSON.stringify([job.workspace.jobId, job.label, conversation[0]]);
  return createHash("sha256").update(identity).digest("base64url");
}
