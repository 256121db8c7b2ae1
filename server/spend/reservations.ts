import { databaseNow, dialectOf, type Rows, type Tx } from "@/server/platform/database";
import type { Environment } from "@/server/platform/environment";

/** Sets these locks apart from Muster's other advisory locks. */
const POSTGRES_LOCK_CLASS = { project: 4781, person: 47811 };

export type Reserver = Pick<Rows.Reservation, "jobId" | "projectId" | "parentId"> & { personId: string };
export type Reserved = Omit<Rows.Reservation, "jobId" | "epoch">;

/** The reservations of the project's and the person's other jobs. One lapses with its lease, so a dead worker holds no money. */
export async function readOtherReservations(
  tx: Tx,
  env: Environment,
  { jobId, projectId, personId }: Reserver,
): Promise<Reserved[]> {
  return tx.$queryRaw<Reserved[]>`
    SELECT r."projectId", r."personId", r."parentId", r."amountUsd" FROM "Reservation" r
    JOIN "Job" j ON j."id" = r."jobId" AND j."epoch" = r."epoch"
    WHERE (r."projectId" = ${projectId} OR r."personId" = ${personId})
      AND r."jobId" <> ${jobId} AND j."leaseUntil" > ${await databaseNow(tx, env)}`;
}

/** Until the commit, nobody else changes a reservation of the project or the person. SQLite has only one writer anyway. */
export async function lockReservations(
  tx: Tx,
  env: Environment,
  { projectId, personId }: Reserver,
): Promise<void> {
  if (dialectOf(env) !== "postgresql") return;
  // Always in this order, so that two jobs cannot wait for each other.
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK_CLASS.project}::int, hashtext(${projectId}))`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK_CLASS.person}::int, hashtext(${personId}))`;
}

/** Replaces a job's reservation, and clears those whose leases have ended. Call it under the job's lease and the lock. */
export async function reserve(tx: Tx, reserver: Reserver, amountUsd: number): Promise<void> {
  const { jobId, projectId, personId, parentId } = reserver;
  await tx.$executeRaw`
    DELETE FROM "Reservation" WHERE "projectId" = ${projectId} AND ("jobId" = ${jobId} OR NOT EXISTS (
      SELECT 1 FROM "Job" j WHERE j."id" = "Reservation"."jobId" AND j."epoch" = "Reservation"."epoch"))`;
  if (amountUsd === 0) return;
  await tx.$executeRaw`
    INSERT INTO "Reservation" ("jobId", "epoch", "projectId", "personId", "parentId", "amountUsd")
    VALUES (${jobId}, (SELECT "epoch" FROM "Job" WHERE "id" = ${jobId}), ${projectId}, ${personId}, ${parentId}, ${amountUsd})`;
}
