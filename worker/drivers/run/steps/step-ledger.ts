import { ReplayKeys } from "@/server/core/runs/replay-key";
import type { Release } from "@/server/core/runs/script-protocol";
import { describeStep, stepIdentity, type StepOutcome, type StepRequest } from "@/server/core/runs/steps";
import { storableText } from "@/server/core/text/text";
import { newId } from "@/server/platform/ids";
import type { DriveState } from "@/worker/drivers/run/drive-state";
import type { StepCall } from "@/worker/drivers/run/journal";

const LABEL_LENGTH = 200;

const UNSTARTED = {
  status: "queued",
  releaseOrder: null,
  spentTokens: null,
  exitCode: null,
  starts: 0,
  error: null,
  answererName: null,
  originRunId: null,
  startedAt: null,
  dueAt: null,
  endedAt: null,
  outcome: null,
  outputTail: null,
  valueJson: null,
  markJson: null,
} satisfies Partial<StepCall>;

/** A `shell()`, `glob()` or `ask()` that the script is waiting for. */
export interface AskedStep<Request extends StepRequest = StepRequest> {
  ticket: number;
  request: Request;
  step: StepCall;
}

/** Matches each step to its stored row, or to a new one, and records how it ends. */
export class StepLedger {
  private readonly keys = new ReplayKeys();
  private readonly unasked: Map<string, StepCall>;
  private nextPosition: number;

  constructor(
    private readonly state: DriveState,
    stored: StepCall[],
  ) {
    this.unasked = new Map(stored.map((step) => [step.key, step]));
    this.nextPosition = stored.reduce((next, step) => Math.max(next, step.position + 1), 0);
  }

  /** Gives the step if it still has to be carried out. Otherwise its stored outcome is queued for release. */
  ask(ticket: number, request: StepRequest): AskedStep | null {
    const key = this.keys.next(stepIdentity(request));
    const step = this.unasked.get(key) ?? this.add(key, request);
    this.unasked.delete(key);
    if (this.state.releases.replay(ticket, releaseOf(step), step)) return null;
    if (step.status === "cancelled") this.update(step, { status: "queued", endedAt: null, dueAt: null });
    return { ticket, request, step };
  }

  update(step: StepCall, change: Partial<StepCall>): void {
    this.state.journal.saveStepCall(Object.assign(step, change));
  }

  /** Resolves once the outcome is committed, which is when the script may see it. */
  settle(asked: AskedStep, outcome: StepOutcome, notes: Partial<StepCall> = {}): Promise<void> {
    const ending =
      "error" in outcome
        ? { status: "failed", error: storableText(outcome.error) }
        : { status: "done", valueJson: JSON.stringify(outcome.value) };
    return this.release(asked, { ...notes, ...ending, endedAt: new Date(), outputTail: null });
  }

  /** Like `settle`, for an outcome that is in the form of a row. */
  release({ ticket, step }: AskedStep, ending: Partial<StepCall>): Promise<void> {
    const release = releaseOf({ ...step, ...ending });
    return this.state.releases.settle(ticket, release, (mark) => this.update(step, { ...ending, ...mark }));
  }

  private add(key: string, request: StepRequest): StepCall {
    const text = request.label ?? describeStep(request).trim().replace(/\s+/g, " ");
    const step: StepCall = {
      ...UNSTARTED,
      id: newId(request.kind === "ask" ? "question" : "step"),
      runId: this.state.run.id,
      key,
      kind: request.kind,
      position: this.nextPosition++,
      label: storableText(text, LABEL_LENGTH),
      phase: storableText(request.phase, LABEL_LENGTH),
      queuedAt: new Date(),
      requestJson: JSON.stringify(request),
    };
    this.state.journal.saveStepCall(step);
    return step;
  }
}

function releaseOf({ error, valueJson }: StepCall): Release {
  return error === null
    ? { type: "answer", answerJson: valueJson ?? "null" }
    : { type: "error", message: error };
}
