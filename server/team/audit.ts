import type { Actor } from "@/server/core/team/actor";
import { storableText } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";

export interface AuditedAction {
  action: `${string}.${string}`;
  /** Completes "<who> …", as in "approved review". Never holds a secret. */
  detail: string;
  projectId?: string;
  subjectId?: string;
}

/** Call it in the transaction that makes the change. Muster's own steps are not listed. */
export async function recordAudit(tx: Tx, actor: Actor, entry: AuditedAction): Promise<void> {
  if (actor.kind === "system") return;
  const who = { actorId: actor.id, actorName: actor.name };
  await tx.auditEntry.createMany({
    data: { id: newId("audit"), ...who, ...entry, detail: storableText(entry.detail) },
  });
}
