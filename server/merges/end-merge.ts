import { isLive } from "@/server/core/runs/run-status";
import type { Platform } from "@/server/platform/platform";
import { announceEnding } from "@/server/work/announce";
import type { Change, Write } from "@/server/work/definition";
import { transitionWork } from "@/server/work/transition";
import { findMerge, type MergeRow } from "./find-merge";
import { mergeLifeCycle } from "./life-cycle";

export interface MergeEnding extends Change<MergeRow> {
  diffJson?: string;
}

/** Ends a merge whose runs have all ended. A Stop wins, unless the branch is already written. It can be repeated. */
export async function endMerge(
  platform: Platform,
  write: Write,
  id: string,
  ending: MergeEnding,
): Promise<void> {
  const { diffJson, ...change } = ending;
  const ended = await write(async (tx) => {
    const row = await findMerge(tx, id);
    if (!isLive(row.status)) return null;
    if (row.status === "stopping" && !change.columns?.branch)
      return transitionWork(tx, mergeLifeCycle, row, { status: "stopped", reason: row.reason });
    if (diffJson) await tx.merge.updateMany({ where: { id }, data: { diffJson } });
    return transitionWork(tx, mergeLifeCycle, row, change);
  });
  if (ended) await announceEnding(platform, mergeLifeCycle, ended);
}
