import type { SteeringMessage } from "@/server/core/agents/steering";
import { fromStored, storedText } from "@/server/core/stored";
import type { Prisma, Tx } from "@/server/platform/database";

/** In the order in which they were sent. */
export async function readSteering(
  db: Tx,
  where: Prisma.SteeringWhereInput,
): Promise<{ callId: string; message: SteeringMessage }[]> {
  const rows = await db.steering.findMany({ where, orderBy: { number: "asc" } });
  return rows.map(({ callId, number, byName, textJson }) => ({
    callId,
    message: { role: "user", text: fromStored(storedText, textJson), steering: { number, by: byName } },
  }));
}
