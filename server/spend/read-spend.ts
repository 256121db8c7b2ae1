import { roundUsd, type Tokens } from "@/server/core/agents/usage";
import { utcDay } from "@/server/core/time";
import type { Prisma, Tx } from "@/server/platform/database";
import type { SpendSource } from "./record-spend";

/** How many of a workflow's latest rows show what its calls cost. */
const RECENT_ROWS = 20;

const FIGURES = {
  calls: true,
  unpricedCalls: true,
  inputTokens: true,
  outputTokens: true,
  cacheReadTokens: true,
  cacheWriteTokens: true,
  costUsd: true,
} as const;

export interface SpendTotals extends Tokens {
  calls: number;
  unpricedCalls: number;
  /** Of what has a price. */
  costUsd: number;
}

export type SpendKey = "day" | "projectId" | "personId" | "workflow" | "model" | "source";

/** What a call cost, and how long its prompt was. */
export interface CallCost {
  costUsd: number;
  promptTokens: number;
}

export function readSpentToday(tx: Tx, projectId: string): Promise<number> {
  return readSpentUsd(tx, { projectId, day: utcDay(new Date()) });
}

/** What the runs of these measurements or optimizations have spent. */
export function readSpentUnder(tx: Tx, parentIds: string[]): Promise<number> {
  return readSpentUsd(tx, { parentId: { in: parentIds } });
}

export async function readSpendTotals(tx: Tx, where: Prisma.SpendWhereInput = {}): Promise<SpendTotals> {
  return toTotals((await tx.spend.aggregate({ where, _sum: FIGURES }))._sum);
}

/** Totals for each combination of `by` that has any. */
export async function groupSpend<Key extends SpendKey>(
  tx: Tx,
  by: Key[],
  where: Prisma.SpendWhereInput = {},
): Promise<(Record<Key, string> & SpendTotals)[]> {
  const keys: SpendKey[] = by;
  const groups = await tx.spend.groupBy({ by: keys, where, _sum: FIGURES });
  return groups.map(({ _sum, ...key }) => ({ ...(key as Record<Key, string>), ...toTotals(_sum) }));
}

/** The dearest mean call among a workflow's latest runs. Null when none had a price. */
export async function readUsualCall(
  tx: Tx,
  where: { projectId: string; workflow: string; source: SpendSource; model?: string },
): Promise<CallCost | null> {
  const rows = await tx.spend.findMany({
    where: { ...where, costUsd: { gt: 0 } },
    orderBy: { day: "desc" },
    take: RECENT_ROWS,
  });
  const means = rows.map((row) => ({
    costUsd: row.costUsd / Math.max(1, row.calls - row.unpricedCalls),
    promptTokens: (row.inputTokens + row.cacheReadTokens + row.cacheWriteTokens) / row.calls,
  }));
  return means.sort((a, b) => b.costUsd - a.costUsd)[0] ?? null;
}

export async function readSpentUsd(tx: Tx, where: Prisma.SpendWhereInput): Promise<number> {
  const { _sum } = await tx.spend.aggregate({ where, _sum: { costUsd: true } });
  return roundUsd(_sum.costUsd ?? 0);
}

function toTotals(sums: Record<keyof SpendTotals, number | null>): SpendTotals {
  return {
    calls: sums.calls ?? 0,
    unpricedCalls: sums.unpricedCalls ?? 0,
    inputTokens: sums.inputTokens ?? 0,
    outputTokens: sums.outputTokens ?? 0,
    cacheReadTokens: sums.cacheReadTokens ?? 0,
    cacheWriteTokens: sums.cacheWriteTokens ?? 0,
    costUsd: roundUsd(sums.costUsd ?? 0),
  };
}
