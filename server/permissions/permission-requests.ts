import { requireRole } from "@/server/core/team/actor";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";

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

/** The requests that an agent is waiting on, oldest first. */
export async function listPermissionRequests(ctx: Context): Promise<PermissionRequestView[]> {
  requireRole(ctx.actor, "viewer", "list permission requests");
  return readOpenRequests(ctx.db);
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
