import { setTimeout as sleep } from "node:timers/promises";
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
} from "@ai-sdk/provider";
import type { Effort } from "@/server/core/runs/script-protocol";
import { roundUsd, type Tokens } from "@/server/core/agents/usage";
import { providerOptions, systemPromptOptions } from "@/server/models/call-options";
import type { ModelTarget } from "@/server/models/catalog";
import { type ModelReply, requestReply, textOf } from "@/server/models/model-request";
import { describeFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import { type ProviderGate, providerGate, withJitter } from "@/server/models/provider-gate";
import type { AgentHost } from "@/worker/agents/agent-host";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { estimateTokens } from "./model-messages";

const RETRY_DELAYS_MS = [500, 1000, 2000, 4000];
const MAX_RETRY_DELAY_MS = 60_000;
const MAX_RATE_LIMITED_TRIES = 8;
/** A provider that turns every agent away this often is out of an allowance, and the run had better pause. */
const MAX_COOL_DOWNS_IN_A_ROW = 9;

const FAULTS_OF_MESSAGES: FaultKind[] = ["context-length", "stale-reasoning"];

export interface ModelCall {
  system: string;
  messages: LanguageModelV3Message[];
  tools?: LanguageModelV3FunctionTool[];
  streamsDraft?: boolean;
}

/** Makes one agent's model calls: through the provider's gate, billed, and retried while that can help. */
export class ModelCaller {
  /** As `provider/model`. */
  readonly model: string;
  private readonly host: AgentHost;
  private readonly gate: ProviderGate;
  private reasoning: { effort: Effort | undefined; variant: string | undefined } | null;

  constructor(
    private readonly setup: RuntimeSetup,
    private readonly target: ModelTarget,
  ) {
    this.model = `${target.provider.name}/${target.id}`;
    this.host = setup.host;
    this.gate = providerGate(setup.platform, target.provider.name);
    this.reasoning = { effort: setup.host.job.effort, variant: target.variant };
  }

  /** Null when the agent has ended. A reply has a fault only if other messages could mend it. */
  async call(call: ModelCall): Promise<ModelReply | null> {
    const tries = { rateLimited: 0, faulted: 0 };
    while (!this.host.outcome) {
      const reply = await this.request(call);
      if (!reply) continue;
      if (!reply.fault || FAULTS_OF_MESSAGES.includes(reply.fault.kind)) return reply;
      if (this.host.signal.aborted) this.keepUnfinishedText(reply, call);
      else await this.recover(reply.fault, tries);
    }
    return null;
  }

  giveUp(fault: ProviderFault): void {
    this.host.endWithFault(fault.kind, describeFault(fault, this.target.provider));
  }

  /** Null when no request was made. */
  private async request(call: ModelCall): Promise<ModelReply | null> {
    const { host } = this;
    const pass = await this.gate.enter(host.signal, host.recordWait);
    if (!pass) return null;
    try {
      if (!(await host.mayCallModel()) || !pass.start()) return null;
      const reply = await requestReply(this.target, this.optionsFor(call), (text) => {
        host.recordActivity();
        if (text !== null && call.streamsDraft) host.observer.onDraft?.(text);
      });
      this.bill(reply, call);
      if (!reply.fault) pass.succeeded();
      else if (call.streamsDraft && reply.parts.length > 0) host.observer.onDraft?.("");
      if (reply.fault?.kind === "rate-limit") await pass.rateLimited(reply.fault.retryAfterMs);
      return reply;
    } finally {
      await pass.leave();
    }
  }

  private optionsFor({ system, messages, tools }: ModelCall): LanguageModelV3CallOptions {
    const target = { ...this.target, variant: this.reasoning?.variant };
    return {
      prompt: [
        { role: "system", content: system, providerOptions: systemPromptOptions(target) },
        ...messages,
      ],
      tools,
      providerOptions: providerOptions(target, this.reasoning?.effort),
      abortSignal: this.host.signal,
    };
  }

  /** A provider charges for a reply that broke off, but never says how much. Caps count an estimate of it. */
  private bill({ parts, fault, tokens: reported, reportedCostUsd }: ModelReply, call: ModelCall): void {
    if (fault && !reported && parts.length === 0) return;
    const none: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
    const estimate = fault && {
      ...none,
      inputTokens: estimateTokens(call),
      outputTokens: estimateTokens(parts),
    };
    const tokens = reported ?? estimate;
    const listedUsd = tokens && this.setup.models.costOf(this.model, tokens);
    this.host.recordUsage({
      ...(tokens ?? none),
      costUsd: reportedCostUsd === null ? listedUsd : roundUsd(reportedCostUsd),
    });
  }

  private keepUnfinishedText({ parts }: ModelReply, { streamsDraft }: ModelCall): void {
    const text = textOf(parts, "text");
    if (text && streamsDraft) this.host.record({ role: "assistant", text, toolCalls: [], incomplete: true });
  }

  /** Returns when the call may be made again, or has been given up. */
  private async recover(
    fault: ProviderFault,
    tries: { rateLimited: number; faulted: number },
  ): Promise<void> {
    if (fault.kind === "rate-limit") return this.boundRateLimits(fault, ++tries.rateLimited);
    if (fault.kind === "rejected" && this.dropReasoningLevel(fault)) return;
    const delayMs = RETRY_DELAYS_MS[tries.faulted++];
    if (delayMs === undefined || (fault.kind !== "passing" && fault.kind !== "cut-off"))
      return this.giveUp(fault);
    const waitMs = withJitter(Math.min(Math.max(delayMs, fault.retryAfterMs ?? 0), MAX_RETRY_DELAY_MS));
    const { host } = this;
    host.record({
      role: "notice",
      text: `Trying again after a fault at ${describeFault(fault, this.target.provider)}`,
    });
    host.recordWait({
      reason: `${this.target.provider.name} to recover`,
      until: new Date(Date.now() + waitMs),
    });
    await sleep(waitMs, undefined, { signal: host.signal }).catch(() => undefined);
    host.recordWait(null);
  }

  private boundRateLimits(fault: ProviderFault, tries: number): void {
    if (tries >= MAX_RATE_LIMITED_TRIES) return this.giveUp(fault);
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
}
