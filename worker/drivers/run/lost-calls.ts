import { z } from "zod";
import { NO_USAGE, roundUsd } from "@/server/core/agents/usage";
import { fromStored, storedObject } from "@/server/core/stored";
import type { Lease } from "@/server/jobs/lease";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import { accountOfRun } from "@/server/spend/spend-account";

/** A request that awaits its reply. `costUsd` is what its prompt alone would cost, and null without a price. */
const flightSchema = storedObject({ model: z.string().nullable(), costUsd: z.number().nullable() });
export type Flight = z.infer<typeof flightSchema>;

export type LostTotals = Pick<RunRow, "lostCalls" | "lostCostUsd" | "pricedCostUsd">;

/** Counts a call that got no reply as spent, since its provider may bill it. Its tokens stay unknown. */
export function addLostCall(totals: LostTotals, spend: UnrecordedSpend, flight: Flight): LostTotals {
  const { model, costUsd } = flight;
  spend.add("lost", model, { ...NO_USAGE, costUsd });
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
