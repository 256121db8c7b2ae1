import { listWork } from "@/server/kinds/kinds";
import { readOpenRequests } from "@/server/permissions/permission-requests";
import type { Context } from "@/server/platform/platform";
import { type Project, toProject } from "@/server/projects/project";
import { listAlertedProjects } from "@/server/schedules/read-schedules";

/** A measurement or an optimization counts as one, and its trials do not count. */
export interface ListedProject extends Project {
  liveRuns: number;
  waitingApprovals: number;
  permissionRequests: number;
  scheduleAlerts: number;
  questions: number;
}

export async function listProjects(ctx: Context): Promise<ListedProject[]> {
  const { db } = ctx;
  const [rows, open, requests, alerted, questions] = await Promise.all([
    db.project.findMany({ orderBy: { slug: "asc" } }),
    listWork(db, { status: { in: ["running", "awaiting-approval"] } }),
    readOpenRequests(db),
    listAlertedProjects(ctx),
    db.stepCall.findMany({ where: { status: "waiting" }, select: { run: { select: { projectId: true } } } }),
  ]);
  const tally = (projectId: string, status: string): number =>
    open.filter((work) => work.projectId === projectId && work.status === status).length;
  return rows.map((row) => ({
    ...toProject(row),
    liveRuns: tally(row.id, "running"),
    waitingApprovals: tally(row.id, "awaiting-approval"),
    permissionRequests: requests.filter(({ subject }) => subject.projectId === row.id).length,
    questions: questions.filter(({ run }) => run.projectId === row.id).length,
    scheduleAlerts: alerted.filter((projectId) => projectId === row.id).length,
  }));
}
