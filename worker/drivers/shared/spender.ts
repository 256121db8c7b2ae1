import type { Pause } from "@/server/core/agents/agent-outcome";
import type { PriceList } from "@/server/models/prices";
import type { Tx } from "@/server/platform/database";
import { readUsualCall } from "@/server/spend/read-spend";
import { ledgerModel, type SpendSource } from "@/server/spend/record-spend";
import type { NextCall } from "@/worker/agents/agent-job";
import { CallEstimate } from "./call-estimate";
import type { CapGate, Claim } from "./cap-gate";

export type Estimates = (model: string | null) => Promise<CallEstimate>;

/** One estimate for each model, which starts from what the ledger knows of the workflow. A drive's agents share them. */
export function callEstimates(
  db: Tx,
  prices: PriceList,
  history: { projectId: string; workflow: string; source: SpendSource },
): Estimates {
  const estimates = new Map<string | null, Promise<CallEstimate>>();
  const load = async (model: string | null): Promise<CallEstimate> => {
    const usual = await readUsualCall(
      db,
      model === null ? history : { ...history, model: ledgerModel(model) },
    );
    return new CallEstimate(prices, model, usual);
  };
  return (model) => {
    const estimate = estimates.get(model) ?? load(model);
    estimates.set(model, estimate);
    return estimate;
  };
}

/** Takes one agent's model calls through the cap gate, one after another. */
export class Spender {
  private current: { claim: Claim; estimate: CallEstimate; promptTokens: number } | null = null;
  private calls = 0;

  constructor(
    private readonly gate: CapGate,
    private readonly estimates: Estimates,
  ) {}

  async beforeCall({ model, promptTokens, signal, onWait }: NextCall): Promise<Pause | null> {
    this.afterCall();
    const { calls } = this;
    const estimate = await this.estimates(model);
    // A program that does not wait for leave may have made the call already.
    if (calls !== this.calls) return null;
    const claim = { estimateUsd: () => estimate.usdFor(promptTokens) };
    this.current = { claim, estimate, promptTokens };
    return this.gate.admit(claim, { signal, onWait });
  }

  /** Call it once the cost is in the drive's next write. Without a cost, the call was not billed. It can be repeated. */
  afterCall(costUsd?: number): void {
    const { current } = this;
    this.current = null;
    this.calls++;
    if (!current) return;
    const { claim, estimate, promptTokens } = current;
    const overrunUsd = (costUsd ?? 0) - claim.estimateUsd();
    if (costUsd !== undefined) estimate.learn({ costUsd, promptTokens });
    this.gate.release(claim, overrunUsd);
  }
}
