import type { RunStatus } from "@/server/core/runs/run-status";

/** What a person approves before it starts. Every table of kinds is a `Record<WorkKind, …>`, so none can lack one. */
export const WORK_KINDS = ["run", "measurement", "optimization", "merge"] as const;
export type WorkKind = (typeof WORK_KINDS)[number];

/** A run can have every status, and the other kinds have some of them. */
export type WorkStatus = RunStatus;

/** An id's prefix says what it names. Null when that is no work, such as a session. */
export function kindOf(id: string): WorkKind | null {
  return WORK_KINDS.find((kind) => id.startsWith(`${kind}_`)) ?? null;
}

/** As in "an optimization". */
export function withArticle(kind: WorkKind): string {
  return `${/^[aeiou]/.test(kind) ? "an" : "a"} ${kind}`;
}

/** The page of a piece of work. */
export function workHref(kind: WorkKind, id: string): string {
  return `/${kind}s/${id}`;
}
