import { type Access, allows } from "@/server/core/agents/access";
import { MusterError } from "@/server/core/errors";
import { type Actor, requirePerson } from "@/server/core/team/actor";
import { isProposer, proposedBy, type Proposers } from "@/server/core/work/proposers";
import { withArticle, type WorkKind } from "@/server/core/work/work-kind";
import type { Tx } from "@/server/platform/database";
import { findProject, type Project } from "@/server/projects/project";
import type { WorkRow } from "./definition";

/** Whether the project keeps this person from approving this work, because they proposed it. */
export function needsSecondApprover(actor: Actor, project: Project, proposed: Proposers): boolean {
  return project.settings.requireSecondApprover && isProposer(actor, proposed);
}

/** Refuses an approval that this person may not give. Without `proposed`, it is of what they are proposing now. */
export function checkApprover(
  actor: Actor,
  kind: WorkKind,
  project: Project,
  proposed: Proposers = proposedBy(actor),
): void {
  requirePerson(actor, "member", `approve ${withArticle(kind)}`);
  if (!needsSecondApprover(actor, project, proposed)) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs an approver other than the proposer. Ask a teammate.`,
  );
}

/** Keeps a proposer from adding to what was approved. `action` completes "to …", as in "raise a cap". */
export async function checkSecondPerson(
  tx: Tx,
  actor: Actor,
  work: Omit<WorkRow, "status">,
  action: string,
): Promise<void> {
  const project = await findProject(tx, work.projectId);
  if (!needsSecondApprover(actor, project, work)) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs someone other than the proposer to ${action}. Ask a teammate.`,
  );
}

/** Access that the proposer did not ask for would be the approver's wish alone. */
export function checkApprovedAccess(project: Project, proposed: Access, chosen = proposed): void {
  if (!project.settings.requireSecondApprover || allows(proposed, chosen)) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs two people for ${chosen} access, and this plan asks only for ${proposed}. Approve it with ${proposed} access, or have it proposed again with more.`,
  );
}
