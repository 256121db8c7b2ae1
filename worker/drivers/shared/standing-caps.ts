import type { Pause } from "@/server/core/agents/agent-outcome";
import type { Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { type Budget, budgetPause, findBudgets, type Payers, readBudget } from "@/server/spend/budgets";
import { readSpentToday } from "@/server/spend/read-spend";
import type { Reserved } from "@/server/spend/reservations";
import { alertBudgets } from "@/server/webhooks/alert-budgets";

/** A changed cap or budget binds live work this soon. */
const REFRESH_MS = 2000;

/** A cap that several jobs spend from. */
export interface SharedCap {
  limitUsd: number;
  pause: Pause;
  readSpentUsd(tx: Tx): Promise<number>;
  /** Whether another job's calls in flight spend from it too. */
  covers(other: Reserved): boolean;
}

/** The caps that an admin has set for some work's project and person: the daily cap and the monthly budgets. */
export class StandingCaps {
  private known?: { caps: SharedCap[]; readAtMs: number };
  private hasBudget = false;

  constructor(
    private readonly platform: Platform,
    private readonly payers: Payers,
    private readonly dailyPause: (limitUsd: number) => Pause,
  ) {}

  async read(): Promise<SharedCap[]> {
    if (this.known && Date.now() - this.known.readAtMs <= REFRESH_MS) return this.known.caps;
    const { db } = this.platform;
    const [{ settings }, budgets] = await Promise.all([
      findProject(db, this.payers.projectId),
      findBudgets(db, this.payers),
    ]);
    // Budgets come first: a pause that midnight would not end must not say that it will.
    const caps = budgets.map(toSharedCap);
    if (settings.dailyCostUsd !== null) caps.push(this.dailyCap(settings.dailyCostUsd));
    this.hasBudget = budgets.length > 0;
    await this.alert();
    this.known = { caps, readAtMs: Date.now() };
    return caps;
  }

  /** Never throws, since a worker's next tick sends what this one could not. */
  async alert(): Promise<void> {
    if (!this.hasBudget) return;
    await alertBudgets(this.platform, this.payers).catch((error: unknown) =>
      this.platform.log.debug({ err: error }, "Budget alerts could not be queued"),
    );
  }

  private dailyCap(limitUsd: number): SharedCap {
    const { projectId } = this.payers;
    return {
      ...{ limitUsd, pause: this.dailyPause(limitUsd) },
      readSpentUsd: (tx) => readSpentToday(tx, projectId),
      covers: (other) => other.projectId === projectId,
    };
  }
}

function toSharedCap(budget: Budget): SharedCap {
  return {
    ...{ limitUsd: budget.monthlyUsd, pause: budgetPause(budget) },
    readSpentUsd: async (tx) => (await readBudget(tx, budget)).spentUsd,
    covers: (other) => (budget.scope === "project" ? other.projectId : other.personId) === budget.id,
  };
}
