import { z } from "zod";
import { requirePerson, requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { permissionTopic } from "./await-permission";

const MAX_LISTED = 500;

export interface PermissionRequestView {
  id: string;
  subject: { kind: "run" | "session"; id: string; projectId: string; title: string };
  agent: string;
  action: string;
  detail: string;
  askedAt: string;
  deadline: string;
}

const decisionSchema = z.object({ id: z.string().max(200), isAllowed: z.boolean() });

/** The requests that an agent is waiting on, oldest first. */
export async function listPermissionRequests(ctx: Context): Promise<PermissionRequestView[]> {
  requireRole(ctx.actor, "viewer", "list permission requests");
  return readOpenRequests(ctx.db);
}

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
    await recordAudit(tx, ctx.actor, {
      action: isAllowed ? "permission.allow" : "permission.deny",
      detail: `${status} ${action} in ${subject.title}: ${truncate(detail, 300)}`,
      projectId: subject.projectId,
      subjectId: subject.id,
    });
  });
  ctx.signals.send(permissionTopic(id));
}

export async function readOpenRequests(
  db: Tx,
  filter: { id?: string } = {},
): Promise<PermissionRequestView[]> {
  const requests = await db.permissionRequest.findMany({
    where: { ...filter, status: "pending", deadline: { gt: new Date() } },
    orderBy: { createdAt: "asc" },
    take: MAX_LISTED,
  });
  if (requests.length === 0) return [];
  const where = { id: { in: [...new Set(requests.map(({ jobId }) => jobId))] } };
  const jobs = await db.job.findMany({ where: { ...where, state: "held" } });
  const runs = await db.run.findMany({ where, select: { id: true, projectId: true, workflow: true } });
  const sessions = await db.session.findMany({ where, select: { id: true, projectId: true, title: true } });
  const subjects: PermissionRequestView["subject"][] = [
    ...runs.map(({ workflow, ...run }) => ({ kind: "run" as const, ...run, title: workflow })),
    ...sessions.map((session) => ({ kind: "session" as const, ...session })),
  ];
  return requests.flatMap((request) => {
    const subject = subjects.find(({ id }) => id === request.jobId);
    const isAwaited = jobs.some(({ id, epoch }) => id === request.jobId && epoch === request.epoch);
    return subject && isAwaited ? [toView(request, subject)] : [];
  });
}

function toView(
  { id, agent, action, detail, createdAt, deadline }: Rows.PermissionRequest,
  subject: PermissionRequestView["subject"],
): PermissionRequestView {
  return {
    id,
    subject,
    agent,
    action,
    detail,
    askedAt: createdAt.toISOString(),
    deadline: deadline.toISOString(),
  };
}
