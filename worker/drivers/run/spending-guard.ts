import type { Pause } from "@/server/core/agents/agent-outcome";
import { checkAgentCap, checkCostCap, checkDailyCap } from "@/server/core/work/caps";
import type { Platform } from "@/server/platform/platform";
import { readDailySpend } from "@/server/projects/daily-spend";
import { findProject } from "@/server/projects/project";
import type { RunRow } from "@/server/runs/find-run";
import type { Journal } from "./journal";

/** A changed daily cap binds a live run this soon. */
const DAILY_CAP_REFRESH_MS = 2000;

/** Checks a run's caps against what it has used so far, over all its attempts. */
export class SpendingGuard {
  private dailyCap?: { usd: Promise<number | null>; readAtMs: number };

  constructor(
    private readonly platform: Platform,
    private readonly run: RunRow,
    private readonly journal: Journal,
  ) {}

  beforeNewAgent(): Pause | null {
    return this.checkCost() ?? checkAgentCap(this.journal.progress.agentsStarted, this.run.maxAgents);
  }

  async beforeModelCall(): Promise<Pause | null> {
    return (await this.checkToday()) ?? this.checkCost();
  }

  private checkCost(): Pause | null {
    return this.run.dryRun ? null : checkCostCap(this.journal.progress.pricedCostUsd, this.run.maxCostUsd);
  }

  private async checkToday(): Promise<Pause | null> {
    const capUsd = await this.readDailyCap();
    if (capUsd === null) return null;
    // Other runs spend from the same day's total, so it is only known in the database.
    await this.journal.commit();
    return checkDailyCap(await readDailySpend(this.platform.db, this.run.projectId), capUsd);
  }

  private readDailyCap(): Promise<number | null> {
    if (!this.dailyCap || Date.now() - this.dailyCap.readAtMs > DAILY_CAP_REFRESH_MS) {
      const project = findProject(this.platform.db, this.run.projectId);
      this.dailyCap = { usd: project.then(({ settings }) => settings.dailyCostUsd), readAtMs: Date.now() };
    }
    return this.dailyCap.usd;
  }
}
