import { z } from "zod";
import { type Actor, requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { turnAccess } from "@/server/core/sessions/turn-access";
import { truncate } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { findSession } from "@/server/sessions/session-store";
import { authorsOf } from "@/server/sessions/turn-authors";
import { recordAudit } from "@/server/team/audit";
import { checkSecondPerson } from "@/server/work/approver";
import type { WorkRow } from "@/server/work/definition";
import { definitionOf } from "./kinds";
import { permissionTopic } from "@/server/permissions/await-permission";
import { type PermissionRequestView, readOpenRequests } from "@/server/permissions/permission-requests";

const decisionSchema = z.object({ id: z.string().max(200), isAllowed: z.boolean() });

export async function decidePermission(ctx: Context, input: z.input<typeof decisionSchema>): Promise<void> {
  requirePerson(ctx.actor, "member", "answer a permission request");
  const { id, isAllowed } = validate(decisionSchema, input);
  const status = isAllowed ? "allowed" : "denied";
  await ctx.db.$transaction(async (tx) => {
    const [request] = await readOpenRequests(tx, { id });
    const { count } = await tx.permissionRequest.updateMany({
      where: { id, status: "pending" },
      data: { status, deciderName: ctx.actor.name },
    });
    if (!request || count === 0) {
      throw new MusterError(
        "conflict",
        "This request is closed or unknown: it was answered, or its time ran out.",
      );
    }
    const { subject, action, detail } = request;
    if (isAllowed) await checkMayAllow(tx, ctx.actor, subject);
    await recordAudit(tx, ctx.actor, {
      action: isAllowed ? "permission.allow" : "permission.deny",
      detail: `${status} ${action} in ${subject.title}: ${truncate(detail, 300)}`,
      projectId: subject.projectId,
      subjectId: subject.id,
    });
  });
  ctx.signals.send(permissionTopic(id));
}

/** A request goes beyond the access that was approved, so whoever asked for the work cannot also allow it. */
async function checkMayAllow(tx: Tx, actor: Actor, subject: PermissionRequestView["subject"]): Promise<void> {
  if (subject.kind === "run")
    return checkSecondPerson(tx, actor, await findApprovedWork(tx, subject.id), "allow this");
  const { name, settings } = await findProject(tx, subject.projectId);
  if (turnAccess("shell", actor, settings) === "shell") return;
  if (!authorsOf(await findSession(tx, subject.id)).some(({ id }) => id === actor.id)) return;
  throw new MusterError(
    "forbidden",
    `${name} needs a second person to allow what your own message led to. Ask a teammate.`,
  );
}

/** For a trial or a fixer, it is the measurement or the optimization that a person proposed. */
async function findApprovedWork(tx: Tx, id: string): Promise<Omit<WorkRow, "status">> {
  const row = await definitionOf(id).table(tx).findUniqueOrThrow({ where: { id } });
  return row.parentId ? findApprovedWork(tx, row.parentId) : row;
}
