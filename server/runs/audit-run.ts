import type { Actor } from "@/server/core/team/actor";
import type { Tx } from "@/server/platform/database";
import { recordAudit } from "@/server/team/audit";
import type { RunRow } from "./find-run";

export function auditRun(tx: Tx, actor: Actor, run: RunRow, verb: string, didWhat: string): Promise<void> {
  const subject = { projectId: run.projectId, subjectId: run.id };
  return recordAudit(tx, actor, { action: `run.${verb}`, detail: `${didWhat} ${run.workflow}`, ...subject });
}
