import { setMaxListeners } from "node:events";
import type { AgentOutcome, FailureCause, Wait } from "@/server/core/agents/agent-outcome";
import { isChangingTool, type Message } from "@/server/core/agents/conversation";
import { withToolReport } from "@/server/core/categories/tool-reports";
import type { Json } from "@/server/core/json";
import { formatDuration } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import type { Usage } from "@/server/core/agents/usage";
import type { FaultKind } from "@/server/models/provider-fault";
import type { SecretMask } from "@/server/platform/secret-mask";
import { AgentClock, type Timeout } from "./agent-clock";
import type { AgentJob, AgentObserver, AgentTool, ToolResult } from "./agent-job";
import { currentExchange } from "@/server/core/agents/exchange";

const FAILURES: Record<Exclude<FaultKind, "auth" | "quota" | "unknown-model">, FailureCause> = {
  "rate-limit": "rate-limit",
  "context-length": "context-length",
  "stale-reasoning": "provider",
  refused: "refused",
  "cut-off": "cut-off",
  passing: "provider",
  rejected: "provider",
};

/** Endings that a tool's error may have led to. */
const STUCK: FailureCause[] = ["turn-limit", "circling", "deadline", "empty-answer"];

/** Why a reply that is not whole fails its agent. */
export const FLAWS: Record<"length" | "refusal", [FailureCause, string]> = {
  length: ["cut-off", "The reply was cut off at the model's output limit. Ask for a shorter answer."],
  refusal: ["refused", "The model or its provider refused to answer."],
};

/** What every runtime shares for one agent: its conversation, its limits, and its one outcome. */
export class AgentHost {
  readonly conversation: Message[];
  /** Null until the agent has ended. The first ending stands. */
  outcome: AgentOutcome | null = null;
  crashed: { error: unknown } | null = null;
  /** Asked at the idle timeout. A runtime that gives true has hung up on its model, and will end the agent itself. */
  takeOverSilence: (() => boolean) | null = null;
  private readonly ended = new AbortController();
  private readonly clock: AgentClock;
  private turns: number;

  constructor(
    readonly job: AgentJob,
    readonly observer: AgentObserver,
    private readonly secrets: SecretMask,
  ) {
    this.conversation = [...job.history];
    this.turns = job.turnsUsed;
    this.clock = new AgentClock(job.limits, (timeout) => {
      if (timeout === "deadline" || !this.takeOverSilence?.()) this.timeOut(timeout);
    });
    // All the agents of a run may listen to one signal.
    setMaxListeners(0, job.signal);
    job.signal.addEventListener("abort", this.abort);
    if (job.signal.aborted) this.abort();
  }

  /** Aborts when the agent has ended, for whatever reason. */
  get signal(): AbortSignal {
    return this.ended.signal;
  }

  /** Answers to the current prompt that were refused. */
  get rejections(): number {
    return currentExchange(this.conversation).filter(({ role }) => role === "rejected").length;
  }

  readonly abort = (): void => this.end({ status: "aborted" });

  readonly recordActivity = (): void => {
    this.clock.recordActivity();
    this.observer.onActivity();
  };

  /** The idle timeout and the deadline stand still during a wait. */
  readonly recordWait = (wait: Wait | null): void => {
    if (wait) this.clock.stop();
    else this.startClock();
    this.observer.onWait(wait);
  };

  startClock(): void {
    if (!this.outcome) this.clock.start();
  }

  /** A tool neither shows a known secret, nor acts on the mask that stands for one. */
  async runTool(tool: AgentTool, input: Json): Promise<ToolResult> {
    const mask = isChangingTool(tool.name) ? this.secrets.findMaskIn(input) : undefined;
    if (mask) {
      const output = `Nothing was done: ${mask} stands for a secret that you cannot see, and would be written in its place. Leave that text as it is, and edit around it.`;
      return { output, isError: true };
    }
    const result = await tool.execute(input, {
      signal: this.signal,
      onActivity: this.recordActivity,
      allowSilence: (work) => this.clock.allowSilence(work),
    });
    return { ...result, output: this.secrets.text(result.output) };
  }

  record(given: Message): void {
    // An outside program runs its own tools, whose results pass no other mask.
    const message = given.role === "tool" || given.role === "notice" ? this.secrets.data(given) : given;
    this.conversation.push(message);
    this.clock.recordActivity();
    this.observer.onMessage(message);
  }

  /** An answer is not taken while this has any, unless the agent has no turn left to read them in. */
  async unreadMessages(): Promise<Message[]> {
    const unread = await this.observer.unreadMessages?.().catch((error: unknown) => this.crash(error));
    return !unread || this.outcome || this.turns >= this.job.limits.maxTurns ? [] : unread;
  }

  /** Adds what people have sent to the conversation, and says whether there was anything. */
  async readMessages(): Promise<boolean> {
    const unread = await this.unreadMessages();
    for (const message of unread) this.record(message);
    return unread.length > 0;
  }

  /** Each billed model call is a turn. */
  recordUsage(usage: Usage): void {
    this.turns++;
    this.observer.onUsage(usage);
  }

  /** Ask right before each request. When it gives false, the agent has ended. */
  async mayCallModel({ promptTokens = 0, canWait = true } = {}): Promise<boolean> {
    const { maxTurns } = this.job.limits;
    if (this.turns >= maxTurns)
      this.fail("turn-limit", `The agent had no answer after ${count(maxTurns, "turn")}.`);
    const onWait = canWait ? this.recordWait : null;
    const call = { model: this.job.model, promptTokens, signal: this.signal, onWait };
    const pause = this.outcome ? null : await this.observer.beforeModelCall(call);
    if (pause) this.end({ status: "paused", pause });
    return !this.outcome;
  }

  fail(cause: FailureCause, given: string): void {
    const told = STUCK.includes(cause) ? withToolReport(given, currentExchange(this.conversation)) : given;
    const message = this.secrets.text(told);
    this.end({ status: "failed", cause, message, tries: this.rejections + (cause === "schema" ? 0 : 1) });
  }

  timeOut(timeout: Timeout): void {
    const { idleTimeoutMs, deadlineMs } = this.job.limits;
    this.fail(
      timeout,
      timeout === "deadline"
        ? `The agent timed out: it passed its deadline of ${formatDuration(deadlineMs)}.`
        : `The agent timed out: no output for ${formatDuration(idleTimeoutMs)}. Raise the idle timeout if its work is that slow.`,
    );
  }

  /** A bad key, a spent quota or an unknown model stops every agent alike, and a person can mend it, so the run pauses. */
  endWithFault(kind: FaultKind, message: string, retryAfterMs: number | null = null): void {
    if (kind === "quota" && retryAfterMs !== null)
      this.end({ status: "paused", pause: { cause: kind, message, resetsAtMs: Date.now() + retryAfterMs } });
    else if (kind === "auth" || kind === "quota" || kind === "unknown-model")
      this.end({ status: "paused", pause: { cause: kind, message } });
    else this.fail(FAILURES[kind], message);
  }

  pauseForOutage(cause: string): void {
    const message = `The model's provider is down or out of reach. The last fault was at ${cause}`;
    this.end({ status: "paused", pause: { cause: "outage", message } });
  }

  /** For a failure on Muster's own side that has no caller to be thrown to. `runAgent` throws it. */
  crash(error: unknown): void {
    this.crashed ??= { error };
    this.abort();
  }

  end(outcome: AgentOutcome): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.clock.stop();
    this.job.signal.removeEventListener("abort", this.abort);
    this.ended.abort(ENDED);
  }
}

/** One reason for every agent, because each new one would capture a stack. */
const ENDED = new DOMException("The agent has ended", "AbortError");
