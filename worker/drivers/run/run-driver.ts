import { isMusterError } from "@/server/core/errors";
import { isLive } from "@/server/core/run-status";
import type { Lease } from "@/server/jobs/lease";
import { readProjectRules } from "@/server/measurements/custom-rules";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import type { Driver, Slice } from "@/worker/drivers/driver";
import { endAttempt } from "./end-attempt";
import { sweepRunWorktrees } from "./isolation";
import { RunDrive } from "./run-drive";
import { readStoredRun } from "./stored-run";

export const runDriver: Driver = { drive: driveRun, giveUp: failRun };

async function driveRun(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more"> {
  if ((await platform.db.run.count({ where: { id: lease.id } })) === 0) return "done";
  await sweepRunWorktrees(platform, lease);
  if (lease.isTakeover) await recordTakeover(lease);
  const run = await findRun(platform.db, lease.id, { evenDeleted: true });
  if (!isLive(run.status)) return "done";
  if (run.status === "stopping") return endAttempt(platform, lease, { type: "stopped" });

  const drive = await prepareDrive(platform, lease, run, slice).catch((error: unknown) => {
    if (isMusterError(error)) return error.message;
    throw error;
  });
  if (typeof drive === "string") return endAttempt(platform, lease, failure(drive));
  const ending = await drive.play();
  return ending.type === "more" ? "more" : endAttempt(platform, lease, ending, drive.unaskedCalls);
}

async function prepareDrive(platform: Platform, lease: Lease, run: RunRow, slice: Slice): Promise<RunDrive> {
  const settings = settingsOf(run);
  const [directory, models, stored] = await Promise.all([
    settings.directory ?? projectDirectory(platform, await findProject(platform.db, run.projectId)),
    loadModelCatalog(platform),
    readStoredRun(platform.db, run),
  ]);
  // A mistake in these rules is reported by whatever measures, and is no reason to fail a run.
  const categoryRules = await readProjectRules(directory).catch(() => []);
  return new RunDrive({ platform, lease, run, settings, directory, models, categoryRules }, stored, slice);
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
  });
}

async function failRun(platform: Platform, lease: Lease, message: string): Promise<void> {
  await endAttempt(
    platform,
    lease,
    failure(`Muster could not go on with this run. Its answers are kept. ${message}`),
  );
}

function failure(message: string) {
  return { type: "failed", error: { message, line: null } } as const;
}
