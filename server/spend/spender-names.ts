import type { Tx } from "@/server/platform/database";
import { UNREGISTERED_OWNER } from "@/server/team/owner";

/** People by their ids: members as they are called today, and former ones as the ledger has them. */
export async function readPersonNames(tx: Tx, ids: string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const users = await tx.user.findMany({ select: { id: true, name: true } });
  const names = new Map([UNREGISTERED_OWNER, ...users].map(({ id, name }) => [id, name]));
  for (const personId of new Set(ids)) {
    if (personId === "" || names.has(personId)) continue;
    const row = await tx.spend.findFirst({ where: { personId }, orderBy: { day: "desc" } });
    if (row) names.set(personId, row.personName);
  }
  return names;
}

/** A removed project has no name. */
export async function readProjectNames(tx: Tx): Promise<Map<string, string>> {
  const projects = await tx.project.findMany({ select: { id: true, name: true } });
  return new Map(projects.map(({ id, name }) => [id, name]));
}
