import { isLive, type RunStatus } from "./run-status";

interface Subject {
  status: RunStatus;
  parentId: string | null;
  startedAt: Date | string | null;
  deletedAt: Date | string | null;
}

/** Whether a page offers to rerun it: it ran on its own, is at rest, and has not been deleted. */
export function canRerun({ status, parentId, startedAt, deletedAt }: Subject): boolean {
  return parentId === null && startedAt !== null && deletedAt === null && !isLive(status);
}
