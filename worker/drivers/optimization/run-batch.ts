import type { Category } from "@/server/core/categories/category";
import { isMusterError, MusterError } from "@/server/core/errors";
import { type LoopTrial, readHistory } from "@/server/core/optimizations/optimization-history";
import type { LoopAction } from "@/server/core/optimizations/optimization-rules";
import { saveBaseline } from "@/server/measurements/baselines";
import { asSystem } from "@/server/platform/platform";
import { Interruption } from "@/worker/drivers/shared/child-runs";
import { runTrials } from "@/worker/drivers/measurement/run-trials";
import type { Loop } from "./loop";
import { prepare, soloSide } from "./sides";

type Batch = Extract<LoopAction, { type: "trials" }>;

const FIGURES = { success: null, cost: "costUsd", turns: "turns", duration: "durationMs" } as const;

/** Runs one batch of trials and records it. After a crash it runs only those that the batch still lacks. */
export async function runBatch(loop: Loop, batch: Batch): Promise<void> {
  const { currentId, candidateId } = await sidesOf(loop, batch);
  const ids = [currentId, candidateId].filter((id) => id !== null);
  await loop.say(describeBatch(loop, batch));
  const { counted } = loop.progress;
  const planned = Object.fromEntries(ids.map((id) => [id, (counted[id] ?? 0) + batch.count]));
  await runPlanned(loop, planned);
  if (batch.stage === "baseline") await keepAsBaseline(loop);
  const [current, candidate] = [await newTrials(loop, currentId), await newTrials(loop, candidateId)];
  await loop.record({ type: "trials", current, candidate }, { counted: { ...counted, ...planned } });
}

/** Runs trials until each measurement has as many as `planned` gives for its id. */
export async function runPlanned(loop: Loop, planned: Record<string, number>): Promise<void> {
  const ids = Object.keys(planned);
  await loop.drive.lease.write(async (tx) => {
    for (const [id, plannedRuns] of Object.entries(planned))
      await tx.measurement.updateMany({ where: { id }, data: { plannedRuns, revision: { increment: 1 } } });
  });
  for (const id of ids) if (loop.progress.counted[id] === undefined) await prepare(loop, id);
  await keepDistance(loop);

  const ending = await runTrials(await loop.driveOf(ids));
  if (ending === "more") throw new Interruption("leaving");
  if (ending.stoppedFor) throw new Interruption(ending.stoppedFor);
  if (ending.status !== "completed")
    throw new MusterError("unavailable", ending.reason ?? "Its trials could not run.");
}

async function sidesOf(
  loop: Loop,
  { side }: Batch,
): Promise<Record<"currentId" | "candidateId", string | null>> {
  if (side === "current") return { currentId: await soloSide(loop), candidateId: null };
  const { beforeId, afterId } = await loop.openRound();
  return { currentId: side === "both" ? beforeId : null, candidateId: afterId };
}

function describeBatch({ progress }: Loop, { stage, side }: Batch): string {
  const { rounds } = readHistory(progress.steps);
  if (stage === "baseline") return "Measuring the baseline";
  if (side === "current") return "Checking the target on fresh trials";
  if (side === "both") return `Round ${rounds}: alternating the old and the new version`;
  return `Round ${rounds}: ${stage === "check" ? "checking the target with" : "measuring"} the new version`;
}

/** `runTrials` spaces the trials of its own measurements. This keeps the gap to those of the others. */
async function keepDistance({ drive, row, progress, options }: Loop): Promise<void> {
  const { platform, slice, stop, lease } = drive;
  const spacingMs = progress.spacingMs ?? options.spacingMs;
  if (spacingMs === 0) return;
  const where = { measurement: { parentId: row.id } };
  const { _max } = await platform.db.trial.aggregate({ where, _max: { endedAt: true } });
  const dueMs = (_max.endedAt?.getTime() ?? 0) + spacingMs;
  const untilMs = Math.min(dueMs, Date.now() + (slice.durationMs ?? Infinity));
  const woken = AbortSignal.any([stop, slice.drain, lease.lost]);
  while (Date.now() < untilMs && !woken.aborted) await platform.signals.wait("", untilMs - Date.now(), woken);
  if (Date.now() < dueMs) throw new Interruption("leaving");
}

async function keepAsBaseline({ drive: { platform }, row }: Loop): Promise<void> {
  await saveBaseline(asSystem(platform), { id: row.baselineId }).catch((error: unknown) => {
    // A folder that cannot be written is named when the loop ends, and is no reason to end it now.
    if (!isMusterError(error)) throw error;
  });
}

async function newTrials(
  { drive, progress, options }: Loop,
  measurementId: string | null,
): Promise<LoopTrial[]> {
  if (measurementId === null) return [];
  const trials = await drive.platform.db.trial.findMany({
    where: { measurementId, index: { gt: progress.counted[measurementId] ?? 0 } },
    orderBy: { index: "asc" },
    select: { outcome: true, category: true, costUsd: true, turns: true, durationMs: true },
  });
  const column = FIGURES[options.metric];
  return trials.map((trial) => ({
    outcome: trial.outcome as LoopTrial["outcome"],
    category: trial.category as Category | null,
    ...(column && { figure: trial[column] }),
  }));
}
