import { isMusterError } from "@/server/core/errors";
import type { OptimizationOutcome } from "@/server/core/optimizations/optimization-rules";
import type { OptimizationStatus } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { storableText } from "@/server/core/text/text";
import { endMeasurement } from "@/server/measurements/end-measurement";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { writeResultFiles } from "@/server/measurements/standing";
import type { Platform } from "@/server/platform/platform";
import { announceEnding } from "@/server/work/announce";
import type { Write } from "@/server/work/definition";
import { transitionWork } from "@/server/work/transition";
import { findOptimization, type OptimizationRow, progressOf } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { writeRoundFiles } from "./round-files";

export interface OptimizationEnding {
  status: OptimizationStatus;
  outcome?: OptimizationOutcome;
  reason?: string | null;
}

/** Ends an optimization whose runs have all ended. A Stop that came first wins. It can be repeated. */
export async function endOptimization(
  platform: Platform,
  write: Write,
  id: string,
  ending: OptimizationEnding,
): Promise<void> {
  const { db } = platform;
  const before = await findOptimization(db, id);
  if (!isLive(before.status)) return;
  const isStopped = before.status === "stopping";
  const change: OptimizationEnding = isStopped
    ? { status: "stopped", outcome: "stopped", reason: before.reason }
    : ending;
  await closeParts(platform, write, before, change);
  // The files come first, so that whoever sees the status also finds them.
  const reason = [change.reason, await writeFiles(platform, before)].filter(Boolean).join(" ");
  const { status, outcome } = change;
  const hasEnded = await write(async (tx) => {
    if ((await findOptimization(tx, id)).status !== before.status) return false;
    await transitionWork(tx, optimizationLifeCycle, before, { status, reason, columns: { outcome } });
    return true;
  });
  if (!hasEnded) return endOptimization(platform, write, id, ending);
  await announceEnding(platform, optimizationLifeCycle, before);
}

/** A round that is still open has proved nothing, so its change is not kept. */
async function closeParts(
  platform: Platform,
  write: Write,
  row: OptimizationRow,
  { status, reason }: OptimizationEnding,
): Promise<void> {
  const { id, baselineId } = row;
  // A baseline that has had its trials is a result, whatever became of the loop afterwards.
  const hasBaseline = baselineId in progressOf(row).counted;
  const open = await platform.db.measurement.findMany({
    where: { parentId: id, status: "running" },
    select: { id: true },
  });
  for (const part of open) {
    const isComplete = status === "completed" || (part.id === baselineId && hasBaseline);
    await endMeasurement(platform, write, part.id, isComplete ? { status: "completed" } : { status, reason });
  }
  await write((tx) =>
    tx.round.updateMany({
      where: { optimizationId: id, verdict: null },
      data: { verdict: "inconclusive", reason: storableText(reason ?? ""), endedAt: new Date() },
    }),
  );
}

/** Gives the reason why a file could not be written, which undoes nothing. */
async function writeFiles(platform: Platform, row: OptimizationRow): Promise<string | null> {
  try {
    await writeRoundFiles(platform, row);
    return await writeResultFiles(platform, await findMeasurement(platform.db, row.baselineId));
  } catch (error) {
    if (isMusterError(error)) return error.message;
    throw error;
  }
}
