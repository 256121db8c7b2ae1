/** The Setup Command, and what it leaves running for the trials, such as a server. */
import { MusterError } from "@/server/core/errors";
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { commandRun } from "@/server/measurements/trial-runs";
import type { Platform } from "@/server/platform/platform";
import { hasProcessTrees } from "@/server/platform/process-tree";
import { newMarker } from "@/server/definitions/workflow-md/placeholders";
import { finishChildRun, startChildRun, type TrialDrive } from "@/worker/drivers/shared/child-runs";
import { endSetups, setupJobId } from "@/worker/drivers/shared/setup-processes";
import { readRunFailure } from "./task-ending";
import { excerpt } from "@/worker/drivers/shared/task-result";
import { throwIfModelIsOut } from "@/worker/drivers/shared/model-outage";
import type { TrialPlaces } from "./trial-places";

/** Starts it, or goes on with `startedRunId`. Throws when it fails. */
export async function runSetup(
  drive: TrialDrive,
  { subject, places }: { subject: PinnedSubject; places: TrialPlaces },
  startedRunId: string | null,
): Promise<void> {
  const { db } = drive.platform;
  const command = subject.markdown?.setup;
  if (!command) return;
  const draft = commandRun(subject, "Setup Command", command, newMarker());
  const runId =
    startedRunId ??
    (await startChildRun(drive, subject, { draft, directory: await places.directoryOf() }, (tx, setupRunId) =>
      tx.measurement.updateMany({
        where: { id: subject.id },
        data: { setupRunId, revision: { increment: 1 } },
      }),
    ));
  const run = await finishChildRun(drive, runId);
  throwIfModelIsOut(run);
  const failure = await readRunFailure(db, run);
  await db.taskOutput.deleteMany({ where: { runId } });
  if (failure)
    throw new MusterError(
      "invalid-workflow",
      `The Setup Command failed, so no trial ran after it. ${excerpt(failure.message, 1500)}`,
    );
}

/** Whether it left processes that Muster has ended since: in a crash, for a rival, or with the measurement. */
export async function hasLostSetup({ db, env }: Platform, { id, markdown }: PinnedSubject): Promise<boolean> {
  if (markdown?.setup?.kind !== "shell") return false;
  return (await findMeasurement(db, id)).setupLeftRunning && !(await hasProcessTrees(env, setupJobId(id)));
}

/** A machine that went down leaves records of processes that are gone. */
export async function endSetupsOfDeadHolder({ platform, lease, ids }: TrialDrive): Promise<void> {
  if (!lease.isTakeover) return;
  const where = { id: { in: ids }, setupLeftRunning: true };
  const left = await platform.db.measurement.findMany({ where, select: { id: true } });
  await endSetups(
    platform,
    left.map(({ id }) => id),
  );
}
