import { z } from "zod";
import { reportedSchema } from "@/server/core/measurements/measurement-events";
import type { Tx } from "@/server/platform/database";
import type { SqlTx } from "@/server/platform/direct-sql";
import { type Observed, observedSchema } from "@/server/definitions/workflow-md/check-criteria";
import { fromStored, opaqueFromStored, storedObject } from "@/server/core/stored";

/** What a command or a request gave. */
export const taskOutputSchema = storedObject({
  ...observedSchema.shape,
  durationMs: z.number(),
  reported: reportedSchema,
});
export type TaskOutput = z.infer<typeof taskOutputSchema>;

/** A task that is repeated after a crash replaces what its first try left. */
export async function saveTaskOutput(tx: SqlTx, runId: string, output: TaskOutput): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO "TaskOutput" ("runId", "bodyJson") VALUES (${runId}, ${JSON.stringify(output)})
    ON CONFLICT ("runId") DO UPDATE SET "bodyJson" = excluded."bodyJson"`;
}

export async function readTaskOutput(tx: Tx, runId: string): Promise<TaskOutput | null> {
  const row = await tx.taskOutput.findUnique({ where: { runId } });
  return row && fromStored(taskOutputSchema, row.bodyJson);
}

/** What a run's criteria are checked against: its task's output, or else its result. Null once it is deleted. */
export async function readObserved(tx: Tx, runId: string): Promise<Observed | null> {
  const output = await readTaskOutput(tx, runId);
  if (output) return output;
  const result = await tx.runResult.findUnique({ where: { runId } });
  if (!result) return null;
  const value = opaqueFromStored(result.valueJson);
  return { output: typeof value === "string" ? value : result.valueJson };
}
