import type { Release } from "@/server/core/runs/script-protocol";
import type { Journal } from "./journal";

/** Where an outcome stands in the order that the script saw, and what `budget.spent()` read after it. */
export interface ReleaseMark {
  releaseOrder: number;
  spentTokens: number;
}

export interface ReadyOutcome extends ReleaseMark {
  ticket: number;
  release: Release;
}

/**
 * Outcomes that are committed and that the script is waiting for. Always releasing the lowest order among them
 * shows a replay exactly what the first pass saw, and skips whatever the script no longer asks for.
 */
export class ReleaseQueue {
  /** Highest order first. */
  private readonly ready: ReadyOutcome[] = [];

  constructor(
    private readonly journal: Journal,
    private nextOrder: number,
    private readonly onChange: () => void,
  ) {}

  /** Queues an outcome that an earlier drive committed. False when `stored` has none yet. */
  replay(ticket: number, release: Release, stored: Record<keyof ReleaseMark, number | null>): boolean {
    const { releaseOrder, spentTokens } = stored;
    if (releaseOrder === null) return false;
    this.insert({ ticket, release, releaseOrder, spentTokens: spentTokens ?? 0 });
    return true;
  }

  /** Gives a new outcome its place in the order, has `record` journal it, and queues it once that is durable. */
  async settle(ticket: number, release: Release, record: (mark: ReleaseMark) => void): Promise<void> {
    const mark = { releaseOrder: this.nextOrder++, spentTokens: this.journal.progress.outputTokens };
    record(mark);
    await this.journal.commit();
    this.insert({ ticket, release, ...mark });
    this.onChange();
  }

  take(): ReadyOutcome | undefined {
    return this.ready.pop();
  }

  private insert(outcome: ReadyOutcome): void {
    let low = 0;
    let high = this.ready.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.ready[middle]?.releaseOrder ?? 0) > outcome.releaseOrder) low = middle + 1;
      else high = middle;
    }
    this.ready.splice(low, 0, outcome);
  }
}
