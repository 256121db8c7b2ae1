import { count } from "@/server/core/text/text";
import type { Lease } from "@/server/jobs/lease";
import type { Platform } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { finishStop } from "@/server/runs/run-work";
import { announceEnding } from "@/server/work/announce";
import { transitionWork } from "@/server/work/transition";
import type { Later } from "@/worker/drivers/driver";

/** Pauses a run that waits for nothing but these questions, unless one has been answered meanwhile. */
export async function pauseForAnswers(
  platform: Platform,
  lease: Lease,
  questionIds: string[],
): Promise<"done" | "more" | Later> {
  const run = await lease.write(async (tx) => {
    const found = await findRun(tx, lease.id, { evenDeleted: true });
    if (found.status !== "running") return finishStop(tx, found).then(() => found);
    const awaited = new Set(questionIds);
    const waiting = await tx.stepCall.findMany({
      where: { runId: found.id, status: "waiting" },
      select: { id: true, label: true },
    });
    const open = waiting.filter(({ id }) => awaited.has(id));
    if (open.length < awaited.size) return null;
    // After Resume, the script may no longer ask what it once did.
    for (const { id } of waiting.filter((step) => !awaited.has(step.id)))
      await tx.stepCall.update({
        where: { id },
        data: { status: "cancelled", revision: found.revision + 1 },
      });
    const reason =
      open.length === 1
        ? `Waiting for an answer: ${open[0]?.label ?? ""}`
        : `Waiting for the answers to ${count(open.length, "question")}`;
    const columns = { pausedFor: "answer" };
    return transitionWork(tx, runLifeCycle, found, { status: "paused", reason, columns });
  });
  if (!run) return "more";
  await announceEnding(platform, runLifeCycle, run);
  return untilTimeout(platform, run);
}

/** What is left to do for a run that is not at work: nothing, or to look again when a question's time is up. */
export async function untilTimeout({ db }: Platform, run: RunRow): Promise<"done" | Later> {
  if (run.pausedFor !== "answer") return "done";
  const { _min: first } = await db.stepCall.aggregate({
    where: { runId: run.id, status: "waiting" },
    _min: { dueAt: true },
  });
  return first.dueAt ? { delayMs: Math.max(0, first.dueAt.getTime() - Date.now()) } : "done";
}

/** Sets a run going again once the time of one of its questions is up. */
export async function leaveAnswerWait(platform: Platform, lease: Lease, run: RunRow): Promise<RunRow> {
  const wait = await untilTimeout(platform, run);
  if (wait === "done" || wait.delayMs > 0) return run;
  return lease.write(async (tx) => {
    const found = await findRun(tx, run.id, { evenDeleted: true });
    return found.pausedFor === "answer"
      ? transitionWork(tx, runLifeCycle, found, { status: "running" })
      : found;
  });
}
