/** The measurements of a loop. Each has a worktree of one version, which is set up, built and recovered alike. */
import type { Category } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { readHistory } from "@/server/core/optimizations/optimization-history";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { measurementLifeCycle } from "@/server/measurements/life-cycle";
import { type MeasurementDraft, readPinnedSubject } from "@/server/measurements/pinned-subject";
import { createMeasurement } from "@/server/measurements/propose-measurement";
import { commandRun } from "@/server/measurements/trial-runs";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import { asSystem } from "@/server/platform/platform";
import { transitionWork } from "@/server/work/transition";
import type { Command } from "@/server/definitions/workflow-md/markdown-workflow";
import { newMarker } from "@/server/definitions/workflow-md/placeholders";
import {
  closeIfPaused,
  finishChildRun,
  Interruption,
  startChildRun,
} from "@/worker/drivers/shared/child-runs";
import { prepareSide, type Side } from "@/worker/drivers/measurement/prepare-side";
import { finishMeasurement } from "@/worker/drivers/measurement/run-trials";
import { readRunFailure } from "@/worker/drivers/measurement/task-ending";
import { excerpt } from "@/worker/drivers/shared/task-result";
import { throwIfModelIsOut } from "@/worker/drivers/shared/model-outage";
import type { Loop } from "./loop";

interface CommandResult {
  runId: string;
  /** Null when it succeeded. */
  failure: string | null;
}

/** Stores a measurement of a version, with no trials planned yet. It runs only `cases`, if there are any. */
export async function addSide(
  loop: Loop,
  tx: Tx,
  id: string,
  version: MeasurementDraft,
  cases: string[] = [],
): Promise<void> {
  const ctx = asSystem(loop.drive.platform);
  const { spacingMs } = loop.progress;
  const pace = spacingMs === null ? {} : { spacingMs, parallel: 1 };
  const settings = { ...version.settings, ...pace, cases: cases.length > 0 ? cases : undefined };
  const draft = { ...version, settings, plannedRuns: 0, maxCostUsd: null };
  const side = await createMeasurement(ctx, tx, draft, { id, parentId: loop.row.id });
  await transitionWork(tx, measurementLifeCycle, side, { status: "running", deciderName: ctx.actor.name });
}

/** The measurement of the best version on its own. A kept fix or a remedy changes things, so each begins another. */
export async function soloSide(loop: Loop, pendingChanges = 0): Promise<string> {
  const { steps, started, currentId } = loop.progress;
  const changes =
    steps.filter(({ type }) => ["keep", "recover", "space"].includes(type)).length + pendingChanges;
  const purpose = `trials after change ${changes}`;
  const known = changes === 0 ? loop.row.baselineId : started[purpose];
  if (known) return known;
  const id = newId("measurement");
  const current = await readPinnedSubject(loop.drive.platform.db, currentId);
  // The cases that a fixer saw would flatter its fix.
  const cases = steps.some(({ type }) => type === "keep") ? loop.options.heldOut : [];
  await loop.save({ started: { ...started, [purpose]: id }, latestId: id }, (tx) =>
    addSide(loop, tx, id, current, cases),
  );
  return id;
}

/** Makes a side ready for its first trial. It can be repeated, and throws when its set-up or its build fails. */
export async function prepare(loop: Loop, id: string): Promise<Side> {
  const side = await prepareSide(await loop.driveOf([id]), id);
  // A fresh worktree has no build, so the unchanged version needs one too.
  const rebuild = side.subject.settings.atSnapshot ? side.subject.markdown?.rebuild : null;
  const failure = rebuild && (await runCommand(loop, side, "Rebuild Command", rebuild)).failure;
  if (failure) throw new MusterError("invalid-workflow", `The Rebuild Command failed. ${failure}`);
  for (const category of readHistory(loop.progress.steps).recovered) await runRecovery(loop, side, category);
  return side;
}

/** What a recovery writes, such as fresh cookies, is in one worktree only, so every later one runs it too. */
export async function runRecovery(loop: Loop, side: Side, category: Category): Promise<CommandResult | null> {
  const command = loop.original.markdown?.recovery[category];
  return command ? runCommand(loop, side, `Recovery for ${category}`, command) : null;
}

/** Ends the measurements that get no more trials, and removes their worktrees. */
export async function retire(loop: Loop, ids: (string | null)[]): Promise<void> {
  for (const id of ids) {
    if (id === null || (await findMeasurement(loop.drive.platform.db, id)).status !== "running") continue;
    if ((await finishMeasurement(loop.drive, id, { status: "completed" })) === "more")
      throw new Interruption("leaving");
  }
}

async function runCommand(
  loop: Loop,
  { subject, places }: Side,
  label: string,
  command: Command,
): Promise<CommandResult> {
  const { db } = loop.drive.platform;
  const drive = await loop.driveOf([subject.id]);
  const runId = await loop.runFor(`${label} in ${subject.id}`, async (link) => {
    const draft = commandRun(subject, label, command, newMarker());
    return startChildRun(drive, subject, { draft, directory: await places.directoryOf() }, link);
  });
  const run = await finishChildRun(drive, runId);
  throwIfModelIsOut(run);
  const failure = await readRunFailure(db, run);
  await closeIfPaused(drive, run);
  await db.taskOutput.deleteMany({ where: { runId } });
  return { runId, failure: failure && excerpt(failure.message, 1500) };
}
