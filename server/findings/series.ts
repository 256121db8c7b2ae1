import { isRecord } from "@/server/core/json";
import { contentHash } from "@/server/core/runs/replay-key";
import { opaqueFromStored } from "@/server/core/stored";
import type { Tx } from "@/server/platform/database";
import type { RunRow } from "@/server/runs/find-run";

export interface Series {
  series: string;
  previousRunId: string | null;
}

/** Finds the workflow's previous completed run with the same args, and of the same branch or pull request. */
export async function findSeries(db: Tx, run: RunRow): Promise<Series> {
  const { id, projectId, workflow, refName, createdAt } = run;
  const { argsJson } = await db.run.findUniqueOrThrow({ where: { id }, select: { argsJson: true } });
  const series = contentHash([projectId, workflow, refName, sortKeys(opaqueFromStored(argsJson ?? "null"))]);
  if (run.dryRun) return { series, previousRunId: null };

  const earlier = {
    ...{ projectId, workflow, refName, status: "completed", dryRun: false, parentId: null, deletedAt: null },
    createdAt: { lte: createdAt },
  };
  const latest = { orderBy: { createdAt: "desc" }, select: { id: true } } as const;
  const followed = await db.run.findFirst({ where: { ...earlier, findings: { series } }, ...latest });
  if (followed) return { series, previousRunId: followed.id };
  // A run from before findings were followed has only its result.
  const older = await db.run.findFirst({ where: { ...earlier, argsJson, findings: null }, ...latest });
  return { series, previousRunId: older?.id ?? null };
}

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isRecord(value)) return value;
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, sortKeys(value[name])]));
}
