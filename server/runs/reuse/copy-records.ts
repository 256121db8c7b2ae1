import { dialectOf, type Tx } from "@/server/platform/database";
import type { Environment } from "@/server/platform/environment";
import { inBatches } from "@/server/platform/in-batches";
import type { EarlierAnswer } from "./answer-finder";

export interface TakenAnswer {
  callId: string;
  from: Pick<EarlierAnswer, "id" | "runId" | "branch">;
}

/** Gives taken answers their own conversations and diffs, so that erasing the earlier run takes nothing away. */
export async function copyRecords(
  tx: Tx,
  env: Environment,
  runId: string,
  taken: TakenAnswer[],
): Promise<void> {
  const isSqlite = dialectOf(env) === "sqlite";
  for (const batch of inBatches(taken)) {
    const pairs = batch.map((_, index) =>
      isSqlite ? "(?,?)" : `($${2 * index + 1}::text,$${2 * index + 2}::text)`,
    );
    await tx.$executeRawUnsafe(
      `INSERT INTO "AgentMessage" ("callId", "position", "bodyJson")
       SELECT pair.column1, message."position", message."bodyJson"
       FROM (VALUES ${pairs.join()}) AS pair JOIN "AgentMessage" AS message ON message."callId" = pair.column2`,
      ...batch.flatMap(({ callId, from }) => [callId, from.id]),
    );
  }
  for (const { from } of taken) {
    if (from.branch === null) continue;
    const kept = await tx.keptDiff.findUnique({
      where: { runId_branch: { runId: from.runId, branch: from.branch } },
    });
    if (kept) await tx.keptDiff.createMany({ data: { ...kept, runId } });
  }
}
