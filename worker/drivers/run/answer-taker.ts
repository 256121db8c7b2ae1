import { storableText } from "@/server/core/text/text";
import type { EarlierAnswer } from "@/server/runs/reuse/answer-finder";
import { EarlierAnswers } from "@/server/runs/reuse/earlier-answers";
import type { AgentPool } from "./agent-pool";
import type { AskedCall, CallLedger } from "./call-ledger";
import type { DriveState } from "./drive-state";

/** Stands before the pool: a call takes an earlier run's answer if it can, and only otherwise becomes an agent. */
export class AnswerTaker {
  private readonly earlier: EarlierAnswers | null;
  private readonly waiting = new Map<string, AskedCall>();
  private lookup: Promise<void> | null = null;
  private isClosed = false;

  constructor(
    private readonly state: DriveState,
    private readonly ledger: CallLedger,
    private readonly pool: AgentPool,
  ) {
    this.earlier = EarlierAnswers.of(state);
  }

  get isBusy(): boolean {
    return this.lookup !== null;
  }

  add(asked: AskedCall): void {
    if (this.earlier && asked.call.startedAt === null) this.waiting.set(asked.call.id, asked);
    else this.pool.add(asked);
  }

  cancel(callId: string, byName: string): void {
    const asked = this.waiting.get(callId);
    if (asked) asked.call.cancelledByName = byName;
    else this.pool.cancel(callId, byName);
  }

  /** Looks up all waiting calls together. Called once the script has seen every outcome, it gets large batches. */
  flush(): void {
    if (!this.earlier || this.isBusy || this.waiting.size === 0) return;
    this.lookup = this.takeOrPass(this.earlier, [...this.waiting.values()]).then(() => {
      this.lookup = null;
      this.state.notify();
    }, this.state.fail);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.lookup;
  }

  private async takeOrPass(earlier: EarlierAnswers, batch: AskedCall[]): Promise<void> {
    const findings = await earlier.find(
      batch.map(({ call, request, source }) => ({ key: call.key, request, source: source?.call })),
    );
    if (this.isClosed) return;
    const taken: { asked: AskedCall; answer: EarlierAnswer }[] = [];
    for (const [index, finding] of findings.entries()) {
      const asked = batch[index] as AskedCall;
      this.waiting.delete(asked.call.id);
      if ("whyRan" in finding)
        this.state.journal.updateCall(asked.call, { whyRan: storableText(finding.whyRan) });
      if ("answer" in finding && asked.call.cancelledByName === null) taken.push({ asked, ...finding });
      else this.pool.add(asked);
    }
    // A script that collects answers as they come builds the same prompts only if they come in the same order.
    taken.sort((a, b) => (a.answer.releaseOrder ?? 0) - (b.answer.releaseOrder ?? 0));
    await Promise.all(taken.map(({ asked, answer }) => this.ledger.take(asked, answer)));
  }
}
