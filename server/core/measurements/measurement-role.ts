import { kindOf } from "@/server/core/work/work-kind";

/** Why a measurement exists, which decides who runs its trials and what its figures stand for. */
export type MeasurementRole =
  /** The workflow as it was. `peerIds` were proposed with it, itself included, and the first has the job. */
  | { name: "standing"; scheduleId: string | null; peerIds: string[] }
  /** The new side of fresh trials that settle a comparison. It has the job for both sides. */
  | { name: "settlement"; rivalId: string }
  /** The old side of a settlement. */
  | { name: "rival"; settlementId: string }
  | { name: "optimization-side"; optimizationId: string }
  /** Figures from a file, with nothing that can be run. */
  | { name: "imported" };

/** A row or a summary. A row has its `peerIds` as text, with spaces between. */
export interface RoleColumns {
  id: string;
  versionId: string | null;
  parentId: string | null;
  rivalId: string | null;
  scheduleId: string | null;
  peerIds: string[] | string | null;
}

/** Selects what `roleOf` reads. */
export const ROLE_COLUMNS = {
  id: true,
  versionId: true,
  parentId: true,
  rivalId: true,
  scheduleId: true,
  peerIds: true,
} as const;

export function roleOf(measurement: RoleColumns): MeasurementRole {
  const { versionId, parentId, rivalId, scheduleId } = measurement;
  if (versionId === null) return { name: "imported" };
  if (parentId !== null)
    return kindOf(parentId) === "optimization"
      ? { name: "optimization-side", optimizationId: parentId }
      : { name: "rival", settlementId: parentId };
  if (rivalId !== null) return { name: "settlement", rivalId };
  return { name: "standing", scheduleId, peerIds: peerIdsOf(measurement) };
}

/** Empty when it was proposed alone. */
export function peerIdsOf({ peerIds }: Pick<RoleColumns, "peerIds">): string[] {
  return typeof peerIds === "string" ? peerIds.split(" ") : (peerIds ?? []);
}

/** Whether it belongs to other work, which is what gets approved, stopped and reported. */
export function isPart(measurement: RoleColumns): boolean {
  const { name } = roleOf(measurement);
  return name === "rival" || name === "optimization-side";
}

/** The measurements whose trials take turns with its own: its peers, or a settlement's old side and then its new. */
export function sidesOf(measurement: RoleColumns): string[] {
  const role = roleOf(measurement);
  if (role.name === "settlement") return [role.rivalId, measurement.id];
  return role.name === "standing" && role.peerIds.length > 0 ? role.peerIds : [measurement.id];
}

/** The job that runs its trials. */
export function jobIdOf(measurement: RoleColumns): string {
  const role = roleOf(measurement);
  switch (role.name) {
    case "standing":
      return role.peerIds[0] ?? measurement.id;
    case "rival":
      return role.settlementId;
    case "optimization-side":
      return role.optimizationId;
    case "settlement":
    case "imported":
      return measurement.id;
  }
}
