import type { Tx } from "@/server/platform/database";
import { type RunSettings, settingsOf } from "@/server/runs/run-settings";

const MAX_RERUNS = 50;

export interface Ancestor {
  id: string;
  dryRun: boolean;
  settings: RunSettings;
}

/**
 * The run named, then the run that it took answers from, and so on. A rerun that failed early has few answers of
 * its own, and the next one still finds the rest. A deleted run keeps its agents, so only erasure ends the line.
 */
export async function readLineage(db: Tx, runId: string | undefined): Promise<Ancestor[]> {
  const lineage: Ancestor[] = [];
  for (let id = runId; id !== undefined && lineage.length < MAX_RERUNS;) {
    const run = await db.run.findUnique({ where: { id }, select: { dryRun: true, settingsJson: true } });
    if (!run) break;
    const settings = settingsOf(run);
    lineage.push({ id, dryRun: run.dryRun, settings });
    id = settings.from;
  }
  return lineage;
}
