import type { Access } from "@/server/core/agents/access";
import type { Json } from "@/server/core/json";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { Actor } from "@/server/core/team/actor";
import type { WorkKind, WorkStatus } from "@/server/core/work/work-kind";
import type { JobRef } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import type { Report } from "@/server/sessions/deliver-report";

/** The columns that the table of every kind has. */
export interface WorkRow {
  id: string;
  projectId: string;
  sessionId: string | null;
  workflow: string;
  status: WorkStatus;
  reason: string | null;
  proposerId: string;
  proposerName: string;
  coproposerIds: string | null;
  deciderName: string | null;
  startedAt: Date | null;
  endedAt: Date | null;
}

/** What lists and counts across the kinds read of each. */
export const WORK_BRIEF = { id: true, projectId: true, sessionId: true, status: true } as const;
export type WorkBrief = Pick<WorkRow, "id" | "projectId" | "sessionId"> & { status: string };

export interface WorkFilter {
  id?: { in: string[] };
  projectId?: string;
  sessionId?: string | { not: null };
  status?: { in: WorkStatus[] };
}

/** What is done alike to the rows of every kind. */
interface WorkTable {
  findUniqueOrThrow(query: {
    where: { id: string };
  }): Promise<Omit<WorkRow, "status"> & { parentId?: string | null }>;
  updateMany(change: { where: WorkFilter; data: { sessionId: null } }): Promise<unknown>;
  deleteMany(change: { where: WorkFilter }): Promise<unknown>;
}

export interface Change<Row> {
  status: WorkStatus;
  reason?: string | null;
  /** Who asked for it, unless the work came to it by itself. */
  actor?: Actor;
  deciderName?: string | null;
  /** The kind's own columns that change with the status. */
  columns?: Partial<Row>;
}

/** What a change writes in the table of any kind. */
export interface StatusColumns extends Pick<WorkRow, "status" | "reason" | "startedAt" | "endedAt"> {
  deciderName?: string | null;
  revision: { increment: 1 };
}

/** A kind's own part of a webhook event. */
export interface EventDetails {
  summary: string | null;
  data: Record<string, Json>;
}

/** How one kind of work is stored, and how it tells of its status. It is all that `transitionWork` needs. */
export interface LifeCycle<Row extends WorkRow> {
  kind: WorkKind;
  /** The statuses that may follow each one. */
  next: Partial<Record<WorkStatus, WorkStatus[]>>;
  /** The row that is decided and stopped on behalf of `id`. */
  find(tx: Tx, id: string): Promise<Row>;
  job(row: Row): JobRef;
  /** The ids that share its status, when there are more than its own. */
  sharers?(row: Row): string[];
  /** Completes "approved …" in the audit trail. */
  title(row: Row): string;
  /** Writes the change and the rows that go with it. Null when the row is no longer as `from` says. */
  update(tx: Tx, from: Row, common: StatusColumns, change: Change<Row>): Promise<Row | null>;
  /** Null when it is no news of its own, as a trial is not. */
  event(row: Row): EventDetails | null;
  /** For the session that proposed it. That is read inside the dashboard, so its links need no host. */
  report(tx: Tx, row: Row): Promise<Pick<Report, "attempt" | "occasion" | "text" | "wakes">>;
}

/** A transaction that commits only while its caller may still write: a lease's `write`, for a driver. */
export type Write = <Result>(change: (tx: Tx) => Promise<Result>) => Promise<Result>;

/** What an approver's choices change, in the transaction that starts the work. */
export interface Approval<Row> {
  columns?: Partial<Row>;
  /** For rows that others lock before the job and the work. */
  writeFirst?(tx: Tx): Promise<unknown>;
  write?(tx: Tx): Promise<unknown>;
}

/** All of one kind of work. Some of these steps change statuses themselves, which is why the life cycle stands apart. */
export interface WorkDefinition<Row extends WorkRow = WorkRow, View = unknown> extends LifeCycle<Row> {
  table(tx: Tx): WorkTable;
  /** Only what a person decides on its own, so no trial and no other part of larger work. */
  list(tx: Tx, where: WorkFilter): Promise<WorkBrief[]>;
  /** What its agents may do. */
  access(tx: Tx, row: Row): Access | Promise<Access>;
  /** Refuses a plan that could not start with these choices. It runs before the transaction, so it may be slow. */
  prepareApproval(ctx: Context, row: Row, options: RunOptions): Promise<Approval<Row>>;
  /** Does a worker's part of a Stop, when no worker holds the job. */
  stopUnheld(ctx: Context, row: Row, write: Write): Promise<void>;
  /** The answer for someone who acted on `id`, for which `find` gave `row`. */
  view(ctx: Context, row: Row, id: string): Promise<View>;
}
