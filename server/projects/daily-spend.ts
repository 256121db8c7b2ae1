import { roundUsd } from "@/server/core/agents/usage";
import type { Tx } from "@/server/platform/database";

/** Days are UTC, so that workers in different time zones count the same day. */
function today(): string {
  return new Date().toISOString().slice(0, 10);
}

export async function addDailySpend(tx: Tx, projectId: string, costUsd: number): Promise<void> {
  const key = { projectId, day: today() };
  await tx.dailySpend.upsert({
    where: { projectId_day: key },
    create: { ...key, costUsd },
    update: { costUsd: { increment: costUsd } },
    select: { day: true },
  });
}

export async function readDailySpend(tx: Tx, projectId: string): Promise<number> {
  const spend = await tx.dailySpend.findUnique({ where: { projectId_day: { projectId, day: today() } } });
  return roundUsd(spend?.costUsd ?? 0);
}
