import type { Actor } from "@/server/core/team/actor";
import type { Tx } from "@/server/platform/database";
import { recordAudit } from "@/server/team/audit";
import type { LifeCycle, WorkRow } from "./definition";

/** `verb` names the action, as in "run.stop". `didWhat` comes before the work's title, as in "stopped review". */
export function auditWork<Row extends WorkRow>(
  tx: Tx,
  work: LifeCycle<Row>,
  row: Row,
  { actor, verb, didWhat }: { actor: Actor; verb: string; didWhat: string },
): Promise<void> {
  return recordAudit(tx, actor, {
    action: `${work.kind}.${verb}`,
    detail: `${didWhat} ${work.title(row)}`,
    projectId: row.projectId,
    subjectId: row.id,
  });
}
