import { readEvents } from "@/server/core/measurements/measurement-events";
import { agentVariables } from "@/server/platform/command-variables";
import { runCommand } from "@/server/platform/processes";
import type { ShellTask } from "@/server/runs/pinned-task";
import { MAX_OUTPUT_LENGTH, type TaskResult } from "@/worker/drivers/shared/task-result";
import type { DriveState } from "./drive-state";

/** Runs a command on what agents wrote, and so with their environment and in their sandbox. */
export async function runConfinedTask(
  { platform, run, settings: { grants, deadlineMs }, directory }: DriveState,
  { command }: ShellTask,
  signal: AbortSignal,
  onOutput: () => void,
): Promise<TaskResult> {
  const startedAtMs = performance.now();
  const { ending, exitCode, output } = await runCommand(platform, {
    ...{ command, directory, signal, onOutput, jobId: run.id },
    ...{ variables: agentVariables(platform.env, grants), sandbox: grants },
    ...{ timeoutMs: deadlineMs, maxOutputLength: MAX_OUTPUT_LENGTH },
  });
  return {
    output,
    durationMs: Math.round(performance.now() - startedAtMs),
    exitCode: exitCode ?? undefined,
    ending: ending === "exited" ? "done" : ending,
    problem: exitCode === 0 ? null : `The command exited with code ${exitCode ?? "none"}.`,
    reported: { ...readEvents([]), costUsd: 0 },
  };
}
