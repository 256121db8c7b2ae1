import { storableText } from "@/server/core/text/text";
import type { EarlierAnswer, WorkerKnowledge } from "@/server/runs/reuse/answer-finder";
import { EarlierAnswers } from "@/server/runs/reuse/earlier-answers";
import { changesOf } from "@/server/runs/reuse/left-changes";
import type { AgentPool } from "./agent-pool";
import type { AskedCall, CallLedger } from "./call-ledger";
import type { DriveState } from "./drive-state";

/** Stands before the pool: a call takes an earlier run's answer if it can, and only otherwise becomes an agent. */
export class AnswerTaker {
  private readonly earlier: EarlierAnswers | null;
  private readonly waiting = new Map<string, AskedCall>();
  /** The waiting calls that are known to need an agent. */
  private readonly refused = new Set<AskedCall>();
  private lookup: Promise<void> | null = null;
  private isClosed = false;

  constructor(
    private readonly state: DriveState,
    private readonly ledger: CallLedger,
    private readonly pool: AgentPool,
    worker: WorkerKnowledge,
  ) {
    this.earlier = EarlierAnswers.of(state.run.dryRun ? state : { ...state, worker });
  }

  get isBusy(): boolean {
    return this.lookup !== null;
  }

  add(asked: AskedCall): void {
    const { id, startedAt, cancelledByName } = asked.call;
    if (this.earlier && startedAt === null && cancelledByName === null) this.waiting.set(id, asked);
    else this.pool.add(asked);
  }

  cancel(callId: string, byName: string): void {
    const asked = this.waiting.get(callId);
    if (asked) this.pass(asked);
    this.pool.cancel(callId, byName);
  }

  /** Looks up waiting calls together. Called once the script has seen every outcome, it gets large batches. */
  flush(): void {
    if (!this.earlier || this.isBusy || this.waiting.size === 0 || this.room <= 0) return;
    this.lookup = this.takeOrPass(this.earlier, this.nextBatch()).then(() => {
      this.lookup = null;
      this.state.notify();
    }, this.state.fail);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.lookup;
  }

  /** An incremental run checks a call when its agent would start, since the agents before it may change files. */
  private get room(): number {
    return this.state.settings.incremental ? this.pool.room : Infinity;
  }

  /** The waiting calls, up to those that are known to fill the pool. */
  private nextBatch(): AskedCall[] {
    const batch: AskedCall[] = [];
    let { room } = this;
    for (const asked of this.waiting.values()) {
      batch.push(asked);
      if (this.refused.has(asked) && --room === 0) break;
    }
    return batch;
  }

  private pass(asked: AskedCall): void {
    this.waiting.delete(asked.call.id);
    this.refused.delete(asked);
    this.pool.add(asked);
  }

  private async takeOrPass(earlier: EarlierAnswers, batch: AskedCall[]): Promise<void> {
    const open = batch.filter((asked) => !this.refused.has(asked));
    let { room } = this;
    const findings = await earlier.find(
      open.map(({ call, request, source }) => ({ key: call.key, request, source: source?.call })),
    );
    if (this.isOver()) return;
    const findingOf = new Map(open.map((asked, index) => [asked, findings[index]]));
    const taken: { asked: AskedCall; answer: EarlierAnswer }[] = [];
    for (const asked of batch.filter(({ call }) => this.waiting.has(call.id))) {
      const finding = findingOf.get(asked);
      if (finding && "whyRan" in finding) {
        this.state.journal.updateCall(asked.call, { whyRan: storableText(finding.whyRan) });
        this.refused.add(asked);
      }
      if (room <= 0) continue;
      if (finding && "answer" in finding) {
        this.waiting.delete(asked.call.id);
        taken.push({ asked, answer: finding.answer });
      } else {
        this.pass(asked);
        room--;
      }
    }
    // A script that collects answers as they come builds the same prompts only if they come in the same order.
    taken.sort((a, b) => (a.answer.releaseOrder ?? 0) - (b.answer.releaseOrder ?? 0));
    const held = await Promise.all(taken.map(({ asked, answer }) => this.withItsWork(asked, answer)));
    if (this.isOver()) return;
    await Promise.all(
      taken.map(async ({ asked }, index) => {
        const answer = held[index];
        return answer ? this.ledger.take(asked, answer) : this.pool.add(asked);
      }),
    );
  }

  private isOver(): boolean {
    return this.isClosed;
  }

  /** An answer from a named worktree holds only with its changes in this run's. Null if they cannot be put there. */
  private async withItsWork({ call }: AskedCall, answer: EarlierAnswer): Promise<EarlierAnswer | null> {
    const { run, worktrees, journal } = this.state;
    const changes = changesOf(answer);
    if (!changes.worktree) return answer;
    if (run.dryRun) return { ...answer, branch: null };
    const taken = await worktrees.takeMarked(changes.worktree, call.label);
    if ("mark" in taken)
      return {
        ...answer,
        branch: taken.branch,
        changesJson: JSON.stringify({ ...changes, worktree: taken.mark }),
      };
    journal.updateCall(call, { whyRan: storableText(taken.whyRan) });
    return null;
  }
}
