import { listWork } from "@/server/kinds/kinds";
import { readOpenRequests } from "@/server/permissions/permission-requests";
import type { Context } from "@/server/platform/platform";
import { type Project, toProject } from "@/server/projects/project";

/** A measurement or an optimization counts as one, and its trials do not count. */
export interface ListedProject extends Project {
  liveRuns: number;
  waitingApprovals: number;
  permissionRequests: number;
}

export async function listProjects({ db }: Context): Promise<ListedProject[]> {
  const [rows, open, requests] = await Promise.all([
    db.project.findMany({ orderBy: { slug: "asc" } }),
    listWork(db, { status: { in: ["running", "awaiting-approval"] } }),
    readOpenRequests(db),
  ]);
  const tally = (projectId: string, status: string): number =>
    open.filter((work) => work.projectId === projectId && work.status === status).length;
  return rows.map((row) => ({
    ...toProject(row),
    liveRuns: tally(row.id, "running"),
    waitingApprovals: tally(row.id, "awaiting-approval"),
    permissionRequests: requests.filter(({ subject }) => subject.projectId === row.id).length,
  }));
}
