import type { Pause } from "@/server/core/agents/agent-outcome";
import { OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import type {
  ScriptEffect,
  ScriptEnding,
  ScriptExecution,
  ScriptStep,
} from "@/server/core/runs/script-protocol";
import { findRun } from "@/server/runs/find-run";
import type { Slice } from "@/worker/drivers/driver";
import { AgentPool } from "./agent-pool";
import { AgentRetries } from "./agent-retries";
import { AnswerTaker } from "./answer-taker";
import { CallLedger } from "./call-ledger";
import { CallPerformer } from "./call-performer";
import type { DriveState } from "./drive-state";
import { warnOfUnusedAnswers } from "./dry-run-answers";
import { type Call, Journal } from "./journal";
import { NamedWorktrees } from "./named-worktrees";
import { openExecution } from "./open-execution";
import { type ReadyOutcome, ReleaseQueue } from "./release-queue";
import { RunLog } from "./run-log";
import { ScriptSteps } from "./script-steps";
import { StepRunner } from "./steps/step-runner";
import type { StoredRun } from "./stored-run";

type Interruption =
  | { type: "paused"; pause: Pause }
  | { type: "asking"; questionIds: string[] }
  | { type: "stopped" }
  | { type: "more" };
type Fault = { type: "fault"; error: unknown };

const WAS_CLEANED =
  "This run's branches were cleaned before it went on, so its worktrees lack the edits of the answers that it keeps.";

export type DriveEnding = ScriptEnding | Interruption;

/** One pass of a script from its top: stored outcomes are replayed, and only the calls that have none are run. */
export class RunDrive {
  private readonly state: DriveState;
  private readonly ledger: CallLedger;
  private readonly performer: CallPerformer;
  private readonly pool: AgentPool;
  private readonly taker: AnswerTaker;
  private readonly retries: AgentRetries;
  private readonly steps: ScriptSteps;
  private readonly runner: StepRunner;
  /** The tickets that the script is waiting on. */
  private readonly awaited = new Set<number>();
  private readonly execution: ScriptExecution;

  private interruption: Interruption | Fault | null = null;
  private wakeUp = (): void => {};
  private sliceTimer: NodeJS.Timeout | undefined;

  constructor(
    base: Pick<
      DriveState,
      | "platform"
      | "lease"
      | "run"
      | "settings"
      | "account"
      | "directory"
      | "definitions"
      | "models"
      | "categoryRules"
      | "trace"
    >,
    stored: StoredRun,
    private readonly slice: Slice,
  ) {
    const notify = (): void => this.wakeUp();
    const fail = (error: unknown): void => this.interrupt({ type: "fault", error });
    const journal = new Journal(base.platform, base.lease, base.run, base.account, base.models, fail);
    const releases = new ReleaseQueue(journal, stored.nextReleaseOrder, notify);
    const shared = { ...base, journal, releases, log: new RunLog(journal, stored.logLines), notify, fail };
    this.state = { ...shared, worktrees: new NamedWorktrees(shared) };
    this.ledger = new CallLedger(this.state, stored.calls, stored.nextPosition);
    this.performer = new CallPerformer(this.state);
    this.pool = new AgentPool(this.state, this.ledger, this.performer);
    this.taker = new AnswerTaker(this.state, this.ledger, this.pool, this.performer.setting);
    this.retries = new AgentRetries(this.ledger, this.pool);
    this.steps = new ScriptSteps(this.state, stored.steps, stored.children);
    this.runner = new StepRunner(this.state, stored.stepCalls);
    this.execution = openExecution(stored.input);
  }

  get unaskedCalls(): Call[] {
    return this.ledger.unasked;
  }

  /** Resolves once nothing of the run is working any more, and all that it did is committed. */
  async play(): Promise<DriveEnding> {
    const listening = new AbortController();
    this.listen(listening.signal);
    if (this.state.run.cleanedAt !== null) this.state.log.warnOnce(WAS_CLEANED);
    try {
      const ending = await this.runScript();
      if (ending.type === "returned") await warnOfUnusedAnswers(this.state);
      return ending;
    } finally {
      listening.abort();
      this.retries.close();
      clearTimeout(this.sliceTimer);
      await Promise.all([
        this.taker.close(),
        this.pool.close(),
        this.steps.close(),
        this.runner.close(),
        this.execution.close(),
        this.performer.close(),
      ]);
      await this.state.worktrees.close();
      await this.state.journal.commit();
    }
  }

  private listen(until: AbortSignal): void {
    const on = (signal: AbortSignal, react: () => void): void => {
      if (signal.aborted) react();
      else signal.addEventListener("abort", react, { signal: until });
    };
    const { lease, fail } = this.state;
    on(lease.lost, () => fail(lease.lost.reason));
    on(this.slice.drain, () => this.pool.drain());
    on(this.slice.drain, () => this.runner.stopStarting());
    on(this.slice.halt, () => this.interrupt({ type: "more" }));
    lease.onWake(() => this.readRequests());
  }

  /** Stop, Cancel and Retry are rows, since they may come from any process. */
  private async readRequests(): Promise<void> {
    const { platform, run } = this.state;
    if ((await findRun(platform.db, run.id)).status !== "running") return this.interrupt({ type: "stopped" });
    void this.runner.questions.collectAnswers();
    const requests = await platform.db.agentCall.findMany({
      where: {
        runId: run.id,
        lastAttempt: run.attempt,
        OR: [
          { status: { in: OPEN_CALL_STATUSES }, cancelledByName: { not: null } },
          { status: { not: "answered" }, retriedByName: { not: null } },
        ],
      },
      select: { id: true, cancelledByName: true, retriedByName: true },
    });
    for (const { id, cancelledByName, retriedByName } of requests) {
      if (retriedByName === null) this.taker.cancel(id, cancelledByName ?? "");
      else this.retries.request(id, retriedByName);
    }
  }

  private interrupt(interruption: Interruption | Fault): void {
    this.interruption ??= interruption;
    this.wakeUp();
  }

  private async runScript(): Promise<DriveEnding> {
    let step = await this.untilInterrupted(this.execution.start());
    while ("effects" in step) {
      for (const effect of step.effects) this.apply(effect);
      if (step.ending && !this.retries.isScriptOutdated) return step.ending;
      const next = await this.waitFor(() => this.nextOutcome());
      if ("type" in next) return next;
      this.awaited.delete(next.ticket);
      step = await this.untilInterrupted(this.execution.release(next.ticket, next.release, next.spentTokens));
    }
    return step;
  }

  private apply(effect: ScriptEffect): void {
    if (effect.type === "clear-timer") this.awaited.delete(effect.ticket);
    else if ("ticket" in effect) this.awaited.add(effect.ticket);
    switch (effect.type) {
      case "agent": {
        this.performer.notePrompt(effect.request);
        const asked = this.ledger.ask(effect.ticket, effect.request);
        if (asked) this.taker.add(asked);
        return;
      }
      case "step":
        return this.runner.add(effect.ticket, effect.request);
      case "timer":
        return this.steps.setTimer(effect.ticket, effect.delayMs);
      case "clear-timer":
        return this.steps.clearTimer(effect.ticket);
      case "child":
        return this.steps.loadChild(effect.ticket, effect.ref);
      case "log":
        return this.state.log.add(effect.level, effect.text);
      case "phase":
        // Each call carries its phase, and a phase without calls has nothing to show.
        return;
    }
  }

  /** Agents start only once replay has caught up, since until then the script may end without them. */
  private nextOutcome(): ReadyOutcome | Interruption | undefined {
    if (this.retries.isReplayDue) this.pool.drain();
    const outcome = this.retries.isScriptOutdated ? undefined : this.state.releases.take();
    if (outcome) return this.steps.isCleared(outcome.ticket) ? this.nextOutcome() : outcome;
    const { durationMs } = this.slice;
    if (durationMs !== null) this.sliceTimer ??= setTimeout(() => this.endSlice(), durationMs);
    this.taker.flush();
    this.pool.fill();
    this.runner.fill();
    if (this.taker.isBusy || this.runner.isBusy) return undefined;
    const questionIds = this.runner.questions.ids;
    const isOnlyAsking = questionIds.length > 0 && questionIds.length === this.awaited.size;
    if (isOnlyAsking && !this.retries.isScriptOutdated) return { type: "asking", questionIds };
    if (!this.pool.isParked) return undefined;
    return this.pool.pause ? { type: "paused", pause: this.pool.pause } : { type: "more" };
  }

  private endSlice(): void {
    this.runner.stopStarting();
    this.pool.stopStarting();
  }

  /** A script may be busy for a long time, and Stop must not wait for it. */
  private untilInterrupted(pending: Promise<ScriptStep>): Promise<ScriptStep | Interruption> {
    let step: ScriptStep | undefined;
    pending.then((finished) => {
      step = finished;
      this.wakeUp();
    }, this.state.fail);
    return this.waitFor(() => step);
  }

  private async waitFor<Value>(look: () => Value | undefined): Promise<Value | Interruption> {
    while (true) {
      if (this.interruption?.type === "fault") throw this.interruption.error;
      const found = this.interruption ?? look();
      if (found !== undefined) return found;
      await new Promise<void>((resolve) => (this.wakeUp = resolve));
    }
  }
}
