import { databaseNow, dialectOf, type Rows, type Tx } from "@/server/platform/database";
import type { Environment } from "@/server/platform/environment";

/** Sets these locks apart from Muster's other advisory locks. */
const POSTGRES_LOCK_CLASS = 4781;

export type Reserver = Pick<Rows.Reservation, "jobId" | "projectId" | "parentId">;

/** The reservations of the project's other jobs. One lapses with its lease, so a dead worker holds no money. */
export async function readOtherReservations(
  tx: Tx,
  env: Environment,
  { jobId, projectId }: Reserver,
): Promise<Pick<Rows.Reservation, "parentId" | "amountUsd">[]> {
  return tx.$queryRaw<{ parentId: string | null; amountUsd: number }[]>`
    SELECT r."parentId", r."amountUsd" FROM "Reservation" r
    JOIN "Job" j ON j."id" = r."jobId" AND j."epoch" = r."epoch"
    WHERE r."projectId" = ${projectId} AND r."jobId" <> ${jobId} AND j."leaseUntil" > ${await databaseNow(tx, env)}`;
}

/** Until the commit, nobody else changes a reservation in the project. SQLite has only one writer anyway. */
export async function lockReservations(tx: Tx, env: Environment, projectId: string): Promise<void> {
  if (dialectOf(env) === "postgresql")
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK_CLASS}::int, hashtext(${projectId}))`;
}

/** Replaces a job's reservation, and clears those whose leases have ended. Call it under the job's lease and the lock. */
export async function reserve(tx: Tx, reserver: Reserver, amountUsd: number): Promise<void> {
  const { jobId, projectId, parentId } = reserver;
  await tx.$executeRaw`
    DELETE FROM "Reservation" WHERE "projectId" = ${projectId} AND ("jobId" = ${jobId} OR NOT EXISTS (
      SELECT 1 FROM "Job" j WHERE j."id" = "Reservation"."jobId" AND j."epoch" = "Reservation"."epoch"))`;
  if (amountUsd === 0) return;
  await tx.$executeRaw`
    INSERT INTO "Reservation" ("jobId", "epoch", "projectId", "parentId", "amountUsd")
    VALUES (${jobId}, (SELECT "epoch" FROM "Job" WHERE "id" = ${jobId}), ${projectId}, ${parentId}, ${amountUsd})`;
}
