import pLimit from "p-limit";
import type { Platform } from "@/server/platform/platform";

/** This many drives start without question. */
const ALWAYS_ADMITTED = 3;
const PROBE_MS = 50;
const CALM_PROBES = 20;
/** A write takes several turns of the event loop, and has to fit into a lease many times. */
const LAGS_PER_LEASE = 50;
/** So that a worker which is always busy still gets to everything. */
const PATIENCE_LEASES = 4;

/**
 * Holds new drives back while this process cannot keep up. Otherwise it loses its leases, takes them again, and
 * spends all its time, and the provider's, on starting over.
 */
export class Admission {
  private readonly inTurn = pLimit(1);
  private running = 0;

  constructor(
    private readonly platform: Pick<Platform, "env" | "signals">,
    private readonly leaving: AbortSignal,
  ) {}

  async run<Result>(drive: () => Promise<Result>): Promise<Result> {
    await this.inTurn(async () => {
      await this.untilCalm();
      this.running++;
    });
    return drive().finally(() => this.running--);
  }

  private async untilCalm(): Promise<void> {
    const { env, signals } = this.platform;
    const giveUpAtMs = performance.now() + PATIENCE_LEASES * env.leaseMs;
    // The more that runs already, the longer it must have been calm.
    for (let calm = 0; calm < Math.min(this.running, CALM_PROBES);) {
      if (this.running < ALWAYS_ADMITTED || this.leaving.aborted || performance.now() > giveUpAtMs) return;
      const dueAtMs = performance.now() + PROBE_MS;
      await signals.wait("", PROBE_MS, this.leaving);
      calm = performance.now() - dueAtMs > env.leaseMs / LAGS_PER_LEASE ? 0 : calm + 1;
    }
  }
}
