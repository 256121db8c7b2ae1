import { z } from "zod";
import { NO_TOKENS, roundUsd, type Tokens, type Usage } from "@/server/core/agents/usage";
import { storedObject } from "@/server/core/stored";
import { utcDay } from "@/server/core/time";
import type { SqlTx } from "@/server/platform/direct-sql";
import type { SpendAccount } from "./spend-account";

/**
 * `reported` is what a command or a script says that it spent. `lost` is an estimate for calls that got no reply.
 * `test` is the test of a model.
 */
export type SpendSource = "agent" | "chat" | "reported" | "lost" | "test";

/** A request that awaits its reply. `costUsd` is what its prompt alone would cost, and null without a price. */
export const flightSchema = storedObject({ model: z.string().nullable(), costUsd: z.number().nullable() });

export interface SpendEntry extends Tokens {
  source: SpendSource;
  model: string;
  calls: number;
  unpricedCalls: number;
  costUsd: number;
}

/** Adds to the ledger. Call it in the transaction that stores what the money bought, so that a crash keeps both or neither. */
export async function recordSpend(tx: SqlTx, account: SpendAccount, entry: SpendEntry): Promise<void> {
  const { workId, personId, personName, projectId, parentId, workflow } = account;
  // Every write of a journal comes here, and Prisma's upsert would compile a query each time.
  await tx.$executeRaw`
    INSERT INTO "Spend" (
      "workId", "day", "source", "model", "personId", "personName", "projectId", "parentId", "workflow", "calls",
      "unpricedCalls", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd")
    VALUES (
      ${workId}, ${utcDay(new Date())}, ${entry.source}, ${entry.model}, ${personId}, ${personName}, ${projectId},
      ${parentId}, ${workflow}, ${entry.calls}, ${entry.unpricedCalls}, ${entry.inputTokens}, ${entry.outputTokens},
      ${entry.cacheReadTokens}, ${entry.cacheWriteTokens}, ${entry.costUsd})
    ON CONFLICT ("workId", "day", "source", "model", "personId") DO UPDATE SET
      "calls" = "Spend"."calls" + excluded."calls",
      "unpricedCalls" = "Spend"."unpricedCalls" + excluded."unpricedCalls",
      "inputTokens" = "Spend"."inputTokens" + excluded."inputTokens",
      "outputTokens" = "Spend"."outputTokens" + excluded."outputTokens",
      "cacheReadTokens" = "Spend"."cacheReadTokens" + excluded."cacheReadTokens",
      "cacheWriteTokens" = "Spend"."cacheWriteTokens" + excluded."cacheWriteTokens",
      "costUsd" = "Spend"."costUsd" + excluded."costUsd"`;
}

/** The calls that wait for the next write, summed so that any number of them takes one statement for each model. */
export class UnrecordedSpend {
  readonly entries: SpendEntry[] = [];

  add(source: SpendSource, modelName: string | null, usage: Usage): void {
    const model = ledgerModel(modelName);
    let entry = this.entries.find((known) => known.source === source && known.model === model);
    if (!entry) this.entries.push((entry = { source, model, ...NOTHING }));
    entry.calls++;
    if (usage.costUsd === null) entry.unpricedCalls++;
    entry.inputTokens += usage.inputTokens;
    entry.outputTokens += usage.outputTokens;
    entry.cacheReadTokens += usage.cacheReadTokens;
    entry.cacheWriteTokens += usage.cacheWriteTokens;
    entry.costUsd = roundUsd(entry.costUsd + (usage.costUsd ?? 0));
  }

  /** Counts a call that got no reply as spent, since its provider may bill it. Its tokens stay unknown. */
  addLost({ model, costUsd }: z.infer<typeof flightSchema>): void {
    this.add("lost", model, { ...NO_TOKENS, costUsd });
  }
}

/** A reasoning level does not change a model's price, so it gets no row of its own. */
export function ledgerModel(model: string | null): string {
  return model?.split("#", 1)[0] ?? "";
}

const NOTHING = { calls: 0, unpricedCalls: 0, costUsd: 0, ...NO_TOKENS };
