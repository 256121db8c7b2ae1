/** What a person approves before it starts. Every table of kinds is a `Record<WorkKind, …>`, so none can lack one. */
export const WORK_KINDS = ["run", "measurement", "optimization"] as const;
export type WorkKind = (typeof WORK_KINDS)[number];

/** An id's prefix says what it names. Null when that is no work, such as a session. */
export function kindOf(id: string): WorkKind | null {
  return WORK_KINDS.find((kind) => id.startsWith(`${kind}_`)) ?? null;
}

/** The page of a piece of work. */
export function workHref(kind: WorkKind, id: string): string {
  return `/${kind}s/${id}`;
}
