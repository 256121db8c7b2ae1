import { caseChanges } from "@/server/core/measurements/cases";
import type { CaseChange, CaseExample } from "@/server/core/measurements/measurement-view";
import type { Tx } from "@/server/platform/database";
import { readTrials } from "./read-measurement";

const CASES_WITH_EXAMPLES = 50;

/** How each fixture fared on both sides, with outputs that show the change. */
export async function compareCases(tx: Tx, beforeId: string, afterId: string): Promise<CaseChange[]> {
  const changes = caseChanges(await readTrials(tx, beforeId), await readTrials(tx, afterId));
  const illustrated = changes.filter(({ change }) => change !== "same").slice(0, CASES_WITH_EXAMPLES);
  const [old, fresh] = await Promise.all([
    readExamples(
      tx,
      beforeId,
      illustrated.map(({ shown }) => shown.before),
    ),
    readExamples(
      tx,
      afterId,
      illustrated.map(({ shown }) => shown.after),
    ),
  ]);
  return changes.map(({ shown, ...change }) => {
    const [before, after] = [old.get(shown.before), fresh.get(shown.after)];
    return { ...change, examples: before && after ? { before, after } : null };
  });
}

async function readExamples(
  tx: Tx,
  measurementId: string,
  indexes: number[],
): Promise<Map<number, CaseExample>> {
  const trials = await tx.trial.findMany({
    where: { measurementId, index: { in: indexes } },
    select: { index: true, runId: true, outcome: true, score: true, reason: true, output: true },
  });
  return new Map(trials.map((trial) => [trial.index, trial as CaseExample]));
}
