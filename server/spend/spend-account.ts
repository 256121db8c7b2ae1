import type { Rows, Tx } from "@/server/platform/database";

/** Whose money some work spends. */
export type SpendAccount = Pick<
  Rows.Spend,
  "workId" | "projectId" | "parentId" | "workflow" | "personId" | "personName"
>;

type Proposed = Pick<Rows.Run, "parentId" | "workflow" | "proposerId" | "proposerName">;

const PROPOSAL = { workflow: true, proposerId: true, proposerName: true } as const;

/** Muster itself starts a trial, a fixer or a resolver, which spends for whoever proposed the whole. */
export async function accountOfRun(
  tx: Tx,
  run: Proposed & Pick<Rows.Run, "id" | "projectId">,
): Promise<SpendAccount> {
  const { id: workId, projectId, parentId } = run;
  const { workflow, proposerId, proposerName } = await outermost(tx, run);
  return { workId, projectId, parentId, workflow, personId: proposerId, personName: proposerName };
}

/** The id of the person for whom a measurement, an optimization or a merge spends. */
export async function payerOfWork(tx: Tx, id: string): Promise<string> {
  return (await outermost(tx, { parentId: id, workflow: "", proposerId: "", proposerName: "" })).proposerId;
}

export function accountOfSession(
  { id, projectId }: Pick<Rows.Session, "id" | "projectId">,
  person: { id: string; name: string },
): SpendAccount {
  return {
    workId: id,
    projectId,
    parentId: null,
    workflow: "",
    personId: person.id,
    personName: person.name,
  };
}

async function outermost(tx: Tx, work: Proposed): Promise<Omit<Proposed, "parentId">> {
  if (work.parentId === null) return work;
  const where = { id: work.parentId };
  const measurement = await tx.measurement.findUnique({ where, select: { ...PROPOSAL, parentId: true } });
  if (measurement) return outermost(tx, measurement);
  const query = { where, select: PROPOSAL };
  return (await tx.optimization.findUnique(query)) ?? (await tx.merge.findUnique(query)) ?? work;
}
