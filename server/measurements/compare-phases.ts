import type { PhaseChange, PhaseFigures } from "@/server/core/measurements/measurement-view";
import type { Tx } from "@/server/platform/database";

const LISTED_PHASES = 20;
const NOT_REACHED: PhaseFigures = { trials: 0, failed: 0, agents: 0 };

/** The phases of a script in which the share of failures, or the number of agents, is not what it was. */
export async function comparePhases(tx: Tx, beforeId: string, afterId: string): Promise<PhaseChange[]> {
  const [old, fresh] = await Promise.all([readPhases(tx, beforeId), readPhases(tx, afterId)]);
  // A side whose runs were deleted is unknown, and not empty.
  if (!old || !fresh) return [];
  return [...new Set([...fresh.keys(), ...old.keys()])]
    .map((phase) => ({
      phase,
      before: old.get(phase) ?? NOT_REACHED,
      after: fresh.get(phase) ?? NOT_REACHED,
    }))
    .filter(differs)
    .slice(0, LISTED_PHASES);
}

function differs({ before, after }: PhaseChange): boolean {
  const perTrial = (side: PhaseFigures, figure: "failed" | "agents"): number =>
    side[figure] / Math.max(side.trials, 1);
  return (["failed", "agents"] as const).some(
    (figure) => perTrial(before, figure) !== perTrial(after, figure),
  );
}

/** By title, in the script's order. Null when no ended trial has its run. */
async function readPhases(tx: Tx, measurementId: string): Promise<Map<string, PhaseFigures> | null> {
  const kept = { parentId: measurementId, deletedAt: null };
  const [trials, runs, groups] = await Promise.all([
    tx.trial.findMany({ where: { measurementId, outcome: { not: null } }, select: { runId: true } }),
    tx.run.findMany({ where: kept, select: { id: true, attempt: true } }),
    tx.agentCall.groupBy({
      by: ["runId", "phase", "status", "lastAttempt"],
      where: { run: kept },
      _count: true,
      orderBy: { _min: { position: "asc" } },
    }),
  ]);
  // The measurement's other runs are its Setup Command and its verifiers.
  const taskIds = new Set(trials.map(({ runId }) => runId));
  const attempts = new Map(runs.filter(({ id }) => taskIds.has(id)).map(({ id, attempt }) => [id, attempt]));
  if (attempts.size === 0) return null;

  const phases = new Map<string, { reached: Set<string>; failed: Set<string>; agents: number }>();
  for (const { runId, phase, status, lastAttempt, _count } of groups) {
    if (lastAttempt < (attempts.get(runId) ?? Infinity)) continue;
    const seen = phases.get(phase) ?? { reached: new Set(), failed: new Set(), agents: 0 };
    seen.reached.add(runId);
    if (status === "failed") seen.failed.add(runId);
    seen.agents += _count;
    phases.set(phase, seen);
  }
  return new Map(
    [...phases].map(([phase, { reached, failed, agents }]) => [
      phase,
      { trials: reached.size, failed: failed.size, agents },
    ]),
  );
}
