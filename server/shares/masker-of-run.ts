import { opaqueFromStored } from "@/server/core/stored";
import type { Platform } from "@/server/platform/platform";
import { settingsOf } from "@/server/runs/run-settings";
import { loadMasker, type Origin } from "./load-masker";
import type { Masker } from "./mask";

/** Knows the run's secrets, and those of the runs that first gave its taken answers, as far as they are still there. */
export async function maskerOfRun(platform: Platform, id: string): Promise<Masker> {
  const { db } = platform;
  const select = { projectId: true, settingsJson: true, argsJson: true } as const;
  const toOrigin = (run: { settingsJson: string; argsJson: string | null }): Origin => ({
    settings: settingsOf(run),
    args: run.argsJson && opaqueFromStored(run.argsJson),
  });
  const run = await db.run.findUniqueOrThrow({ where: { id }, select });
  const taken = await db.agentCall.groupBy({ by: ["originRunId"], where: { runId: id } });
  const originIds = taken.flatMap(({ originRunId }) => originRunId ?? []);
  const origins = await db.run.findMany({ where: { id: { in: originIds } }, select });
  return loadMasker(platform, { projectId: run.projectId, ...toOrigin(run), origins: origins.map(toOrigin) });
}
