import { createReadStream } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { text } from "node:stream/consumers";
import { readEvents } from "@/server/core/measurements/measurement-events";
import type { ShellTask } from "@/server/runs/pinned-task";
import { makeRoomForSetup, setupJobId } from "@/worker/drivers/shared/setup-processes";
import { readObserved } from "@/server/measurements/task-output";
import { workflowVariables } from "@/server/platform/command-variables";
import { entryAt } from "@/server/platform/paths";
import { runCommand } from "@/server/platform/processes";
import type { DriveState } from "./drive-state";
import { MAX_OUTPUT_LENGTH, type TaskResult } from "@/worker/drivers/shared/task-result";
import { artifactsFolderOf } from "./open-artifacts";

const MAX_EVENTS_BYTES = 4 * 1024 * 1024;

/** Runs one of the user's own commands: with their environment, and without a sandbox. */
export async function runShellTask(
  { platform, lease, run, settings, directory }: DriveState,
  task: ShellTask,
  signal: AbortSignal,
  onOutput: () => void,
): Promise<TaskResult> {
  const folder = path.join(platform.env.home, "tasks", run.id);
  const files = {
    MUSTER_EVENTS: path.join(folder, "events.jsonl"),
    MUSTER_OUTPUT: path.join(folder, "output.txt"),
    MUSTER_ARTIFACTS: artifactsFolderOf({ platform, run, settings }),
  };
  try {
    await fs.mkdir(folder, { recursive: true });
    await fs.writeFile(files.MUSTER_EVENTS, "");
    const input = task.inputRunId === null ? null : await readObserved(platform.db, task.inputRunId);
    await fs.writeFile(files.MUSTER_OUTPUT, input?.output ?? "");
    const setupOf = task.isSetup ? run.parentId : null;
    if (setupOf !== null) await makeRoomForSetup(platform, setupOf);
    const startedAtMs = performance.now();
    const {
      ending,
      exitCode,
      output,
      stdout,
      stderr,
      hasLeftRunning = false,
    } = await runCommand(platform, {
      ...{ directory, signal, onOutput },
      command: task.command,
      variables: { ...workflowVariables(platform.env, settings.grants), ...task.env, ...files },
      jobId: setupOf === null ? run.id : setupJobId(setupOf),
      keepsBackground: setupOf !== null,
      timeoutMs: settings.deadlineMs,
      maxOutputLength: MAX_OUTPUT_LENGTH,
    });
    if (setupOf !== null)
      await lease.write((tx) =>
        tx.measurement.updateMany({ where: { id: setupOf }, data: { setupLeftRunning: hasLeftRunning } }),
      );
    return {
      ...{ output, stdout, stderr },
      durationMs: Math.round(performance.now() - startedAtMs),
      exitCode: exitCode ?? undefined,
      ending: ending === "exited" ? "done" : ending,
      problem: describeExit(exitCode, task.acceptedStatuses),
      reported: readEvents(await readLines(files.MUSTER_EVENTS)),
    };
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

function describeExit(exitCode: number | null, accepted: number[]): string | null {
  if (exitCode === null) return "A signal ended the command.";
  return exitCode === 0 || accepted.includes(exitCode) ? null : `The command exited with code ${exitCode}.`;
}

/** The command may have removed the file, or flooded it. */
async function readLines(file: string): Promise<string[]> {
  const stats = await entryAt(file);
  if (!stats?.isFile() || stats.size === 0) return [];
  const start = Math.max(0, stats.size - MAX_EVENTS_BYTES);
  return (await text(createReadStream(file, { start }))).split("\n");
}
