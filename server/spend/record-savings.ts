import { roundUsd } from "@/server/core/agents/usage";
import { groupBy } from "@/server/core/group-by";
import { utcDay } from "@/server/core/time";
import type { Rows, Tx } from "@/server/platform/database";
import { ledgerModel } from "./record-spend";
import type { SpendAccount } from "./spend-account";

export type SavedCall = Pick<Rows.AgentCall, "model" | "savedUsd">;

/** Books answers that a run took from earlier ones, or with `sign` -1 takes back those that it did not use after all. */
export async function recordSavings(
  tx: Tx,
  { workId, personId, projectId, workflow }: SpendAccount,
  calls: SavedCall[],
  sign: 1 | -1 = 1,
): Promise<void> {
  const named = calls.map(({ model, savedUsd }) => ({ model: ledgerModel(model), savedUsd }));
  for (const [model, own] of groupBy(named, "model")) {
    const unpriced = own.filter(({ savedUsd }) => savedUsd === null).length;
    const savedUsd = roundUsd(own.reduce((sum, call) => sum + (call.savedUsd ?? 0), 0));
    await tx.$executeRaw`
      INSERT INTO "Saving" (
        "workId", "day", "model", "personId", "projectId", "workflow", "answers", "unpricedAnswers", "savedUsd")
      VALUES (
        ${workId}, ${utcDay(new Date())}, ${model}, ${personId}, ${projectId}, ${workflow},
        ${sign * own.length}, ${unpriced && sign * unpriced}, ${sign * savedUsd})
      ON CONFLICT ("workId", "day", "model") DO UPDATE SET
        "answers" = "Saving"."answers" + excluded."answers",
        "unpricedAnswers" = "Saving"."unpricedAnswers" + excluded."unpricedAnswers",
        "savedUsd" = "Saving"."savedUsd" + excluded."savedUsd"`;
  }
}
