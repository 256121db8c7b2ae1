import type { AgentPool } from "./agent-pool";
import type { AskedCall, CallLedger } from "./call-ledger";

/**
 * Has agents start over. A script that still waits for the agent notices nothing. One that was given `null` has
 * gone a way that may no longer hold, so it is shown nothing more, and is replayed once the agent has ended again.
 */
export class AgentRetries {
  private readonly afterFailure = new Set<AskedCall>();
  private isClosed = false;

  constructor(
    private readonly ledger: CallLedger,
    private readonly pool: AgentPool,
  ) {}

  get isScriptOutdated(): boolean {
    return this.afterFailure.size > 0;
  }

  get isReplayDue(): boolean {
    return this.isScriptOutdated && [...this.afterFailure].every(({ call }) => call.endedAt !== null);
  }

  request(callId: string, byName: string): void {
    if (this.isClosed) return;
    const failed = this.ledger.noteRetry(callId, byName);
    if (!failed) return this.pool.retry(callId, byName);
    this.afterFailure.add(failed);
    this.pool.startOver(failed);
  }

  /** A later request stays in the database, for the next drive. */
  close(): void {
    this.isClosed = true;
  }
}
