import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { categorizeFailure } from "@/server/core/categories/categorize";
import type { Json } from "@/server/core/json";
import { ReplayKeys } from "@/server/core/runs/replay-key";
import type { AgentRequest, Release } from "@/server/core/runs/script-protocol";
import { storableText } from "@/server/core/text/text";
import { NO_USAGE } from "@/server/core/agents/usage";
import { PlaceholderSeries } from "@/server/definitions/scripts/placeholder-series";
import { newId } from "@/server/platform/ids";
import { searchSafely } from "@/server/platform/safe-pattern";
import { type EarlierAnswer, formerCostOf, originOf } from "@/server/runs/reuse/answer-finder";
import type { DriveState } from "./drive-state";
import type { Call } from "./journal";

const LABEL_LENGTH = 200;
const PROMPT_LABEL_LENGTH = 60;

const UNSTARTED = {
  ...NO_USAGE,
  status: "queued",
  revision: 0,
  model: null,
  isReused: false,
  originRunId: null,
  originCallId: null,
  savedUsd: null,
  whyRan: null,
  releaseOrder: null,
  spentTokens: null,
  cause: null,
  category: null,
  error: null,
  tries: 0,
  waitingFor: null,
  waitingUntil: null,
  waitedMs: 0,
  cancelledByName: null,
  retriedByName: null,
  steeredByName: null,
  branch: null,
  runtimeRef: null,
  efficientTurns: 0,
  startedAt: null,
  lastActivityAt: null,
  endedAt: null,
  answerJson: null,
  seenJson: null,
  changesJson: null,
} satisfies Partial<Call>;

/** An `agent()` that the script is waiting for. */
export interface AskedCall {
  ticket: number;
  request: AgentRequest;
  call: Call;
  /** The call that `forkFrom` names. */
  source: AskedCall | undefined;
  /** In a dry run, makes its answer. */
  placeholder?: () => Json;
}

export type FinalOutcome = Extract<AgentOutcome, { status: "answered" | "failed" }>;

/** Matches each `agent()` to its stored call, or to a new one, and records how it ends. */
export class CallLedger {
  private readonly keys = new ReplayKeys();
  private readonly placeholders = new PlaceholderSeries();
  private readonly named = new Map<string, AskedCall>();
  private readonly unaskedByKey: Map<string, Call>;
  /** By id, the calls that the script gets `null` for. */
  private readonly failed = new Map<string, AskedCall>();

  constructor(
    private readonly state: DriveState,
    stored: Call[],
    private nextPosition: number,
  ) {
    this.unaskedByKey = new Map(stored.map((call) => [call.key, call]));
  }

  /** The stored calls that the script has not asked for. */
  get unasked(): Call[] {
    return [...this.unaskedByKey.values()];
  }

  /** Gives the call if it still has to run. Otherwise its stored outcome is queued for release. */
  ask(ticket: number, request: AgentRequest): AskedCall | null {
    const source = request.forkFrom === undefined ? undefined : this.named.get(request.forkFrom);
    const key = this.keys.forAgent(request, source?.call.key);
    const call = this.unaskedByKey.get(key) ?? this.addCall(key, request);
    this.unaskedByKey.delete(key);
    const placeholder = this.state.run.dryRun ? this.placeholders.ask(request, call.position) : undefined;
    const asked = { ticket, request, call, source, placeholder };
    if (request.id !== undefined) this.named.set(request.id, asked);
    if (call.retriedByName !== null && call.status !== "answered") this.replace(asked);
    if (!this.state.releases.replay(ticket, releaseOf(call.answerJson), asked.call)) return asked;
    if (call.status === "failed") this.failed.set(call.id, asked);
    // A resumed dry run counts the rounds that it has already been through.
    placeholder?.();
    return null;
  }

  /** Gives the call if it has failed. One that the script has yet to ask for starts over when it does. */
  noteRetry(callId: string, byName: string): AskedCall | undefined {
    for (const call of this.unaskedByKey.values()) if (call.id === callId) call.retriedByName = byName;
    return this.failed.get(callId);
  }

  /** Puts a new call in the place of one that has no answer. The old one leaves the attempt, and stays readable. */
  replace(asked: AskedCall): void {
    const { journal, run } = this.state;
    const { call } = asked;
    this.failed.delete(call.id);
    if (call.status === "failed") journal.progress.agentsFailed--;
    else journal.updateCall(call, { status: "cancelled", endedAt: new Date() });
    journal.updateCall(call, { lastAttempt: run.attempt - 1, waitingFor: null, waitingUntil: null });
    journal.progress.agentsTotal--;
    asked.call = this.addCall(call.key, asked.request);
  }

  /** Resolves once the outcome is committed, which is when the script may see it. */
  settle(asked: AskedCall, outcome: FinalOutcome): Promise<void> {
    const { journal, releases } = this.state;
    const { ticket, call } = asked;
    const isAnswered = outcome.status === "answered";
    if (!isAnswered) this.failed.set(call.id, asked);
    const answerJson = isAnswered ? JSON.stringify(outcome.answer) : null;
    return releases.settle(ticket, releaseOf(answerJson), (mark) => {
      const failure = isAnswered ? {} : this.failureOf(outcome);
      const ending = { status: outcome.status, tries: outcome.tries, answerJson, endedAt: new Date() };
      journal.updateCall(call, { ...ending, ...failure, ...mark });
      journal.progress[isAnswered ? "agentsAnswered" : "agentsFailed"]++;
    });
  }

  /** Like `settle`, with the answer of another run's call. The call spends nothing and never starts. */
  take({ ticket, call, placeholder }: AskedCall, earlier: EarlierAnswer): Promise<void> {
    const { journal, releases } = this.state;
    const { answerJson, model, tries, branch, runtimeRef, seenJson, changesJson } = earlier;
    placeholder?.();
    return releases.settle(ticket, releaseOf(answerJson), (mark) => {
      journal.updateCall(call, {
        ...{ answerJson, model, tries, branch, runtimeRef, seenJson, changesJson, ...mark },
        status: "answered",
        endedAt: new Date(),
        steeredByName: earlier.steeredByName,
        isReused: true,
        originRunId: earlier.originRunId ?? earlier.runId,
        originCallId: originOf(earlier),
        savedUsd: formerCostOf(earlier),
        whyRan: null,
      });
      journal.addTaken(call, earlier);
    });
  }

  private failureOf({ cause, message }: Extract<AgentOutcome, { status: "failed" }>): Partial<Call> {
    const error = storableText(message);
    const custom = { rules: this.state.categoryRules, search: searchSafely };
    return { cause, error, category: categorizeFailure({ message: error, cause }, custom).category };
  }

  private addCall(key: string, request: AgentRequest): Call {
    const { run, journal } = this.state;
    const promptStart = request.prompt.trim().slice(0, LABEL_LENGTH).replace(/\s+/g, " ");
    const call: Call = {
      ...UNSTARTED,
      id: newId("agent"),
      runId: run.id,
      key,
      position: this.nextPosition++,
      firstAttempt: run.attempt,
      lastAttempt: run.attempt,
      label: storableText(request.label ?? promptStart, request.label ? LABEL_LENGTH : PROMPT_LABEL_LENGTH),
      hasOwnLabel: request.label !== undefined,
      phase: storableText(request.phase, LABEL_LENGTH),
      queuedAt: new Date(),
    };
    journal.addCall(call, request);
    return call;
  }
}

function releaseOf(answerJson: string | null): Release {
  return answerJson === null ? { type: "no-answer" } : { type: "answer", answerJson };
}
