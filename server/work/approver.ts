import { MusterError } from "@/server/core/errors";
import { type Actor, requirePerson } from "@/server/core/team/actor";
import { withArticle, type WorkKind } from "@/server/core/work/work-kind";
import type { Project } from "@/server/projects/project";
import type { WorkRow } from "./definition";

type Proposed = Pick<WorkRow, "proposerId">;

/** Whether the project keeps this person from approving this work, because they proposed it. */
export function needsSecondApprover(actor: Actor, project: Project, { proposerId }: Proposed): boolean {
  return project.settings.requireSecondApprover && actor.id === proposerId;
}

/** Refuses an approval that this person may not give. Without `proposed`, it is of what they are proposing now. */
export function checkApprover(
  actor: Actor,
  kind: WorkKind,
  project: Project,
  proposed: Proposed = { proposerId: actor.id },
): void {
  requirePerson(actor, "member", `approve ${withArticle(kind)}`);
  if (!needsSecondApprover(actor, project, proposed)) return;
  throw new MusterError(
    "forbidden",
    `${project.name} needs an approver other than the proposer. Ask a teammate.`,
  );
}
