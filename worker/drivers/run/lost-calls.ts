import { z } from "zod";
import { roundUsd } from "@/server/core/agents/usage";
import { fromStored } from "@/server/core/stored";
import type { Lease } from "@/server/jobs/lease";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { flightSchema, recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import { accountOfRun } from "@/server/spend/spend-account";

export type Flight = z.infer<typeof flightSchema>;

export type LostTotals = Pick<RunRow, "lostCalls" | "lostCostUsd" | "pricedCostUsd">;

export function addLostCall(totals: LostTotals, spend: UnrecordedSpend, flight: Flight): LostTotals {
  const { costUsd } = flight;
  spend.addLost(flight);
  return {
    lostCalls: totals.lostCalls + 1,
    lostCostUsd: roundUsd(totals.lostCostUsd + (costUsd ?? 0)),
    pricedCostUsd: roundUsd(totals.pricedCostUsd + (costUsd ?? 0)),
  };
}

/** Counts the calls that an earlier drive left in flight, and gives the run as it then is. */
export async function settleLostCalls(lease: Lease, run: RunRow): Promise<RunRow> {
  if (run.inFlightJson === null) return run;
  const spend = new UnrecordedSpend();
  const { lostCalls, lostCostUsd, pricedCostUsd } = run;
  const totals = fromStored(z.array(flightSchema), run.inFlightJson).reduce(
    (sum: LostTotals, flight) => addLostCall(sum, spend, flight),
    { lostCalls, lostCostUsd, pricedCostUsd },
  );
  return lease.write(async (tx) => {
    const data = { ...totals, inFlightJson: null, revision: { increment: 1 } };
    await tx.run.updateMany({ where: { id: run.id }, data });
    const account = await accountOfRun(tx, run);
    for (const entry of spend.entries) await recordSpend(tx, account, entry);
    return findRun(tx, run.id, { evenDeleted: true });
  });
}
