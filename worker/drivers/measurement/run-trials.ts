import { setMaxListeners } from "node:events";
import { isMusterError } from "@/server/core/errors";
import { formatUsd } from "@/server/core/text/format";
import type { StopCause } from "@/server/core/measurements/measurement-view";
import { closeOpenTrials, endMeasurement, stopOpenRuns } from "@/server/measurements/end-measurement";
import { findMeasurement, type MeasurementEnding } from "@/server/measurements/find-measurement";
import { readPinnedSubject } from "@/server/measurements/pinned-subject";
import { trialInput } from "@/server/measurements/trial-runs";
import type { Rows } from "@/server/platform/database";
import { newMarker } from "@/server/definitions/workflow-md/placeholders";
import { driveChildRun, Interruption, type TrialDrive } from "@/worker/drivers/shared/child-runs";
import { endSetups } from "@/worker/drivers/shared/setup-processes";
import { isCommandOverDailyCap } from "@/server/measurements/daily-cap";
import { readSpentUnder } from "@/server/spend/read-spend";
import { sidesOf } from "@/server/core/measurements/measurement-role";
import { prepareSide, type Side } from "./prepare-side";
import { endSetupsOfDeadHolder, hasLostSetup, runSetup } from "./setup-command";
import { sweepTrialPlaces } from "./trial-places";
import { TrialSteps } from "./trial-steps";
import { removeArtifactFoldersOf } from "@/worker/drivers/shared/artifact-folders";
import { BUDGET_REACHED } from "@/server/core/usage/budget-view";
import { checkCommandBudgets } from "@/server/measurements/monthly-budgets";

/** "more": the slice is over, so call again. Otherwise nothing is running, and no trial is open. */
export type TrialsEnding = "more" | MeasurementEnding;

/**
 * Runs the planned trials that the measurements lack, in alternation, under the caller's lease. The last
 * measurement's settings give the pace. Their statuses stay as they are: raise `plannedRuns` and call again for
 * another batch, and call `finishMeasurement` when no more are needed. `ids` picks some of those that share the cap.
 */
export async function runTrials(drive: TrialDrive, ids = drive.ids): Promise<TrialsEnding> {
  setMaxListeners(0, drive.stop);
  const ending = await new TrialLoop(drive, ids).run();
  if (ending === "more" || ending.status === "completed") return ending;
  if (!(await endOpenRuns(drive, ids))) return "more";
  await drive.lease.write(async (tx) => {
    for (const id of ids) await closeOpenTrials(tx, id);
  });
  return ending;
}

/** Ends a measurement once its runs have, and removes its worktrees. It can be repeated. */
export async function finishMeasurement(
  drive: Pick<TrialDrive, "platform" | "lease" | "slice">,
  id: string,
  ending: MeasurementEnding,
): Promise<"done" | "more"> {
  const { platform, lease } = drive;
  const ids = sidesOf(await findMeasurement(platform.db, id));
  if (!(await endOpenRuns(drive, ids))) return "more";
  await endSetups(platform, ids);
  await removeArtifactFoldersOf(platform.env, ids);
  await endMeasurement(platform, (change) => lease.write(change), id, ending);
  for (const side of ids) {
    await sweepTrialPlaces(platform, await readPinnedSubject(platform.db, side)).catch((error: unknown) =>
      platform.log.warn({ err: error, job: side }, "A measurement's worktrees could not be removed"),
    );
  }
  return "done";
}

/** Resolves to whether they have all ended, which only a leaving worker does not wait for. */
export async function endOpenRuns(
  drive: Pick<TrialDrive, "platform" | "lease" | "slice">,
  ids: string[],
): Promise<boolean> {
  const stopping = await stopOpenRuns(drive.platform, ids);
  await Promise.all(stopping.map((runId) => driveChildRun(drive, runId)));
  return stopping.length === 0 || (await stopOpenRuns(drive.platform, ids)).length === 0;
}

class TrialLoop {
  private readonly working = new Set<Promise<void>>();
  private readonly startedAtMs = Date.now();
  private hasStarted = false;
  /** Once there is one, nothing new starts. */
  private readonly obstacles: unknown[] = [];

  constructor(
    private readonly drive: TrialDrive,
    private readonly ids: string[],
  ) {}

  async run(): Promise<TrialsEnding> {
    try {
      await endSetupsOfDeadHolder(this.drive);
      const sides: Side[] = [];
      for (const id of this.ids) sides.push(await prepareSide(this.drive, id));
      await this.startAll(sides);
    } catch (error) {
      this.obstacles.push(error);
    }
    await Promise.all(this.working);
    return this.ending();
  }

  private async startAll(sides: Side[]): Promise<void> {
    const { parallel = 1, spacingMs = 0 } = sides.at(-1)?.subject.settings ?? {};
    const open = await this.takeUpOpenTrials(sides);
    while (true) {
      while (this.working.size >= parallel) await Promise.race(this.working);
      const resumed = open.shift();
      if (resumed) {
        await this.restoreSetup(resumed[0]);
        this.carry(...resumed);
        continue;
      }
      const [side] = sides.toSorted((a, b) => (a.unstarted[0] ?? 1e9) - (b.unstarted[0] ?? 1e9));
      const index = side?.unstarted.shift();
      if (!side || index === undefined) return;
      await this.keepDistance(spacingMs, parallel);
      if (this.obstacles.length > 0) return;
      await this.checkMayStart(side);
      await this.restoreSetup(side);
      this.carry(side, await this.addTrial(side, index));
    }
  }

  private async restoreSetup(side: Side): Promise<void> {
    if (!(await hasLostSetup(this.drive.platform, side.subject))) return;
    // The other version's trials may still need its processes, which this ends.
    await Promise.all(this.working);
    await runSetup(this.drive, side, null);
  }

  /** The trials that an earlier drive left, or that are to be verified again. */
  private async takeUpOpenTrials(sides: Side[]): Promise<[Side, Rows.Trial][]> {
    const where = { measurementId: { in: this.ids }, outcome: null };
    const trials = await this.drive.lease.write(async (tx) => {
      await tx.trial.updateMany({
        where: { ...where, task: null, runId: { not: null } },
        data: { isInterrupted: true },
      });
      return tx.trial.findMany({ where, orderBy: { index: "asc" } });
    });
    return trials.flatMap((trial) =>
      sides
        .filter(({ subject }) => subject.id === trial.measurementId)
        .map((side): [Side, Rows.Trial] => [side, trial]),
    );
  }

  /** One at a time, the gap runs from a trial's end. In parallel it runs from a trial's start. */
  private async keepDistance(spacingMs: number, parallel: number): Promise<void> {
    const { platform, ids, slice, stop, lease } = this.drive;
    if (spacingMs === 0) return;
    const { _max } = await platform.db.trial.aggregate({
      where: { measurementId: { in: ids } },
      _max: { startedAt: true, endedAt: true },
    });
    const last = (parallel === 1 ? _max.endedAt : null) ?? _max.startedAt;
    const untilMs = Math.min((last?.getTime() ?? 0) + spacingMs, this.sliceEndMs + 1);
    const woken = AbortSignal.any([stop, slice.drain, lease.lost]);
    while (Date.now() < untilMs && !woken.aborted)
      await platform.signals.wait("", untilMs - Date.now(), woken);
    if (Date.now() < (last?.getTime() ?? 0) + spacingMs && !stop.aborted) throw new Interruption("leaving");
  }

  private get sliceEndMs(): number {
    return this.startedAtMs + (this.drive.slice.durationMs ?? Infinity);
  }

  private async checkMayStart({ subject }: Side): Promise<void> {
    const { platform, slice, stop, ids, maxCostUsd } = this.drive;
    if (stop.aborted) throw new Interruption("person");
    // However short the slice, each drive starts one trial.
    if (slice.drain.aborted || (this.hasStarted && Date.now() > this.sliceEndMs))
      throw new Interruption("leaving");
    this.hasStarted = true;
    const spentUsd = maxCostUsd === null ? 0 : await readSpentUnder(platform.db, ids);
    if (spentUsd > 0 && spentUsd >= (maxCostUsd ?? 0)) throw new Interruption("cost-cap");
    const overBudget = await checkCommandBudgets(platform.db, subject);
    if (overBudget) throw new Interruption("monthly-cap", overBudget.message);
    if (await isCommandOverDailyCap(platform.db, subject)) throw new Interruption("daily-cap");
  }

  private addTrial({ subject }: Side, index: number): Promise<Rows.Trial> {
    const marker = newMarker();
    const fixture = trialInput(subject, { index, marker }).fixture?.id ?? null;
    const data = { measurementId: subject.id, index, marker, fixture, startedAt: new Date() };
    return this.drive.lease.write((tx) => tx.trial.create({ data }));
  }

  private carry({ subject, places, counter }: Side, trial: Rows.Trial): void {
    const work: Promise<void> = new TrialSteps(this.drive, subject, places, counter, trial)
      .finish()
      .catch((error: unknown) => void this.obstacles.push(error))
      .finally(() => this.working.delete(work));
    this.working.add(work);
  }

  private ending(): TrialsEnding {
    const { lease, stop, slice, maxCostUsd } = this.drive;
    lease.lost.throwIfAborted();
    if (this.obstacles.length === 0) return { status: "completed" };
    if (stop.aborted) return stopped("person", "A person stopped it.");
    if (slice.drain.aborted || slice.halt.aborted) return "more";
    const faults = this.obstacles.filter((error) => !(error instanceof Interruption));
    if (!faults.every(isMusterError)) throw faults.find((error) => !isMusterError(error));
    if (faults[0]) return { status: "failed", reason: faults[0].message };
    const find = (why: StopCause): Interruption | undefined =>
      (this.obstacles as Interruption[]).find((error) => error.why === why);
    const overBudget = find("monthly-cap");
    if (overBudget) return stopped("monthly-cap", overBudget.reason ?? `${BUDGET_REACHED}.`);
    if (find("daily-cap")) return stopped("daily-cap", "The project reached its daily cost cap.");
    if (!find("cost-cap")) return "more";
    return stopped(
      "cost-cap",
      `Reached the cost cap of ${formatUsd(maxCostUsd)}. Measure again with a higher one.`,
    );
  }
}

function stopped(stoppedFor: StopCause, reason: string): MeasurementEnding {
  return { status: "stopped", stoppedFor, reason };
}
