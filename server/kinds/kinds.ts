import { kindOf, WORK_KINDS, type WorkKind } from "@/server/core/work/work-kind";
import { measurementWork } from "@/server/measurements/measurement-work";
import { mergeWork } from "@/server/merges/merge-work";
import { optimizationWork } from "@/server/optimizations/optimization-work";
import type { Tx } from "@/server/platform/database";
import { runWork } from "@/server/runs/run-work";
import type { WorkBrief, WorkDefinition, WorkFilter } from "@/server/work/definition";

export const KINDS: Record<WorkKind, WorkDefinition> = {
  run: runWork,
  measurement: measurementWork,
  optimization: optimizationWork,
  merge: mergeWork,
};

/** An id that names no work is looked for among the runs, whose error says where to find one. */
export function definitionOf(id: string): WorkDefinition {
  return KINDS[kindOf(id) ?? "run"];
}

/** Work of every kind, without trials and other parts. */
export async function listWork(tx: Tx, where: WorkFilter): Promise<(WorkBrief & { kind: WorkKind })[]> {
  const lists = WORK_KINDS.map(async (kind) =>
    (await KINDS[kind].list(tx, where)).map((work) => ({ ...work, kind })),
  );
  return (await Promise.all(lists)).flat();
}
