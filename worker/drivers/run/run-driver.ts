import { isMusterError } from "@/server/core/errors";
import { isLive } from "@/server/core/runs/run-status";
import { trackFindings, type Tracking } from "@/server/findings/track-findings";
import type { Lease } from "@/server/jobs/lease";
import { readProjectRules } from "@/server/measurements/custom-rules";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import { spanSink } from "@/server/platform/traces/traces";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { hasOwnCheckout, settingsOf } from "@/server/runs/run-settings";
import type { Driver, Later, Slice } from "@/worker/drivers/driver";
import { accountOfRun } from "@/server/spend/spend-account";
import { endAttempt } from "./end-attempt";
import { sweepRunWorktrees } from "./isolation";
import type { Call } from "./journal";
import { settleLostCalls } from "./lost-calls";
import type { RunCheckout } from "./own-checkout";
import { runCheckout } from "./run-checkout";
import { type DriveEnding, RunDrive } from "./run-drive";
import { leaveAnswerWait, pauseForAnswers, untilTimeout } from "./steps/wait-for-answers";
import { readStoredRun } from "./stored-run";
import { tidyAfterRun } from "./tidy-worktrees";
import type { RunTrace } from "./traces/run-trace";
import { leaveQuotaWait, waitForQuota } from "./wait-for-quota";
import { keepArtifacts } from "./keep-artifacts";
import { openArtifacts } from "./open-artifacts";

interface Subject {
  platform: Platform;
  lease: Lease;
  run: RunRow;
  checkout: RunCheckout | null;
  trace: RunTrace | null;
}

interface Played {
  ending: DriveEnding;
  unasked?: Call[];
  tracking?: Tracking | null;
}

interface Prepared {
  drive: RunDrive;
  /** Where its agents work. */
  directory: string;
}

const STOPPED: Played = { ending: { type: "stopped" } };

export const runDriver: Driver = { drive: driveRun, giveUp: failRun };

async function driveRun(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more" | Later> {
  if ((await platform.db.run.count({ where: { id: lease.id } })) === 0) return "done";
  if (lease.isTakeover) await recordTakeover(lease);
  const found = await leaveAnswerWait(
    platform,
    lease,
    await findRun(platform.db, lease.id, { evenDeleted: true }),
  );
  const run = await leaveQuotaWait(lease, await settleLostCalls(lease, found));
  const trace = await openTrace(platform, run);
  const result = await driveOn({ platform, lease, run, trace }, slice);
  await trace?.close();
  return result;
}

async function openTrace(platform: Platform, run: RunRow): Promise<RunTrace | null> {
  const sink = await spanSink(platform);
  return sink && (await import("./traces/run-trace")).RunTrace.open(platform, sink, run);
}

async function driveOn(subject: Omit<Subject, "checkout">, slice: Slice): Promise<"done" | "more" | Later> {
  const { platform, lease, run } = subject;
  const checkout = await runCheckout(platform, lease, run);
  await checkout?.dropLeftovers?.();
  await sweepRunWorktrees(platform, lease);
  const { ending, unasked, tracking } =
    run.status === "running" ? await play({ ...subject, checkout }, slice) : STOPPED;

  await keepArtifacts(platform, lease, run);

  // Between two slices, edits stay where they are. A trial's never leave its host.
  const isBetweenSlices = ending.type === "more" && (!slice.drain.aborted || run.parentId !== null);
  if (!isBetweenSlices || !lease.staysOnHost) await checkout?.putAway();
  if (ending.type === "more") return "more";
  if (!isLive(run.status)) return untilTimeout(platform, run);
  if (ending.type === "asking") return pauseForAnswers(platform, lease, ending.questionIds);
  if (ending.type !== "paused") {
    await endAttempt(platform, lease, ending, unasked, tracking);
    if (run.parentId === null) await tidyAfterRun(platform);
    return "done";
  }
  const next = await waitForQuota(lease, run, ending.pause);
  return "delayMs" in next ? next : endAttempt(platform, lease, { ...ending, pause: next }, unasked);
}

async function play(subject: Subject, slice: Slice): Promise<Played> {
  const { platform, lease } = subject;
  const stopping = new AbortController();
  lease.onWake(async () => {
    if ((await findRun(platform.db, lease.id, { evenDeleted: true })).status !== "running") stopping.abort();
  });
  // A checkout's set-up command may take minutes.
  const signal = AbortSignal.any([stopping.signal, slice.halt, lease.lost]);
  let prepared: Prepared;
  try {
    prepared = await prepareDrive(subject, slice, signal);
  } catch (error) {
    lease.lost.throwIfAborted();
    if (slice.halt.aborted) return { ending: { type: "more" } };
    if (stopping.signal.aborted) return STOPPED;
    if (isMusterError(error)) return { ending: failure(error.message) };
    throw error;
  }
  const { drive, directory } = prepared;
  const ending = await drive.play();
  const tracking =
    ending.type === "returned"
      ? await trackFindings(platform, subject.run, { resultJson: ending.resultJson, directory })
      : null;
  return { ending, unasked: drive.unaskedCalls, tracking };
}

async function prepareDrive(
  { platform, lease, run, checkout, trace }: Subject,
  slice: Slice,
  signal: AbortSignal,
): Promise<Prepared> {
  const settings = settingsOf(run);
  const [directory, models, stored, account] = await Promise.all([
    checkout?.open(signal) ??
      settings.directory ??
      projectDirectory(platform, await findProject(platform.db, run.projectId)),
    loadModelCatalog(platform),
    readStoredRun(platform.db, run),
    accountOfRun(platform.db, run),
  ]);
  const definitions = hasOwnCheckout(settings)
    ? await projectDirectory(platform, await findProject(platform.db, run.projectId))
    : directory;
  await openArtifacts({ platform, run, settings, directory });
  // A mistake in these rules is reported by whatever measures, and is no reason to fail a run.
  const categoryRules = await readProjectRules(definitions).catch(() => []);
  const drive = new RunDrive(
    { platform, lease, run, settings, account, directory, definitions, models, categoryRules, trace },
    stored,
    slice,
  );
  return { drive, directory };
}

/** Shows what a crash kept, and that the calls which were in flight no longer are. */
async function recordTakeover(lease: Lease): Promise<void> {
  await lease.write(async (tx) => {
    const run = await findRun(tx, lease.id, { evenDeleted: true });
    if (run.status !== "running") return;
    const revision = run.revision + 1;
    const calls = { runId: run.id, lastAttempt: run.attempt };
    await tx.run.update({ where: { id: run.id }, data: { revision, agentsReused: run.agentsAnswered } });
    await tx.agentCall.updateMany({
      where: { ...calls, status: "answered" },
      data: { revision, isReused: true },
    });
    await tx.agentCall.updateMany({
      where: { ...calls, status: "running" },
      data: { revision, status: "queued", waitingFor: null, waitingUntil: null },
    });
    await tx.stepCall.updateMany({
      where: { runId: run.id, status: "running" },
      data: { revision, status: "queued" },
    });
  });
}

async function failRun(platform: Platform, lease: Lease, message: string): Promise<void> {
  if ((await platform.db.run.count({ where: { id: lease.id } })) === 0) return;
  if (lease.isTakeover) await recordTakeover(lease);
  const run = await settleLostCalls(lease, await findRun(platform.db, lease.id, { evenDeleted: true }));
  const trace = await openTrace(platform, run);
  await endAttempt(
    platform,
    lease,
    failure(`Muster could not go on with this run. Its answers are kept. ${message}`),
  );
  await trace?.close();
}

function failure(message: string) {
  return { type: "failed", error: { message, line: null } } as const;
}
