import type { AgentOutcome, FailureCause, Pause } from "@/server/core/agents/agent-outcome";
import { isMusterError } from "@/server/core/errors";
import { formatDuration } from "@/server/core/text/format";
import { readEvents } from "@/server/core/measurements/measurement-events";
import type { HttpTask, ShellTask } from "@/server/runs/pinned-task";
import { saveTaskOutput } from "@/server/measurements/task-output";
import { knownSecrets } from "@/server/models/known-secrets";
import { readUsualCall } from "@/server/spend/read-spend";
import type { AskedCall } from "./call-ledger";
import type { CallRecorder } from "./call-recorder";
import { runConfinedTask } from "./confined-task";
import type { DriveState } from "./drive-state";
import { runShellTask } from "./shell-task";
import { excerpt, type TaskResult } from "@/worker/drivers/shared/task-result";

const SHOWN_OUTPUT_LENGTH = 30_000;
const QUOTED_OUTPUT_LENGTH = 2000;

/** Carries out a run's command or request in place of an agent, and records it as that agent's conversation. */
export async function performTask(
  state: DriveState,
  task: ShellTask | HttpTask,
  { request, call }: AskedCall,
  recorder: CallRecorder,
  signal: AbortSignal,
): Promise<AgentOutcome> {
  const { lease, journal, run, settings } = state;
  const secrets = await knownSecrets(state.platform, state.models);
  const pause = await awaitRoom(state, task, recorder, signal);
  if (pause) return { status: "paused", pause };
  if (signal.aborted) return { status: "aborted" };
  recorder.onMessage(
    call.lastActivityAt === null
      ? { role: "user", text: request.prompt }
      : { role: "notice", text: "It was interrupted, so it runs again from the start." },
  );
  const toolCall = { id: `task-${Date.now()}`, name: task.kind, input: describeInput(task, request.prompt) };
  recorder.onMessage({ role: "assistant", text: "", toolCalls: [toolCall] });
  await lease.confirm();
  const { ending, problem, ...output } = secrets.data(
    await carryOut(state, task, signal, () => recorder.onActivity()),
  );
  recorder.onReport(output.reported);
  if (ending === "aborted") return { status: "aborted" };

  const failure =
    ending === "timed-out" ? `It passed its timeout of ${formatDuration(settings.deadlineMs)}.` : problem;
  const shown = excerpt(output.output, SHOWN_OUTPUT_LENGTH);
  recorder.onMessage({
    role: "tool",
    callId: toolCall.id,
    name: task.kind,
    output: shown,
    isError: failure !== null,
  });
  const { costUsd, turns } = output.reported;
  const usage = {
    turns: Math.round(Math.min(turns ?? 0, 1e9)),
    hasUnpricedUsage: costUsd === null,
  };
  journal.updateCall(call, { ...usage, efficientTurns: 0 });
  journal.updateRun(usage);
  await lease.writeSql((tx) => saveTaskOutput(tx, run.id, output));
  if (failure === null) return { status: "answered", answer: shown, tries: 0 };
  const cause: FailureCause = ending === "timed-out" ? "deadline" : "command";
  const message = `${failure}\n${excerpt(output.output, QUOTED_OUTPUT_LENGTH)}`.trim();
  return { status: "failed", cause, message, tries: 0 };
}

/** A trial's command that has reported a cost before is held to the caps like a model call. */
async function awaitRoom(
  { platform, account: { projectId, workflow } }: DriveState,
  task: ShellTask | HttpTask,
  recorder: CallRecorder,
  signal: AbortSignal,
): Promise<Pause | null> {
  if (task.kind !== "shell" || !task.isTrial) return null;
  if (!(await readUsualCall(platform.db, { projectId, workflow, source: "reported" }))) return null;
  return recorder.beforeModelCall({
    model: null,
    promptTokens: 0,
    signal,
    onWait: (wait) => recorder.onWait(wait),
  });
}

async function carryOut(
  state: DriveState,
  task: ShellTask | HttpTask,
  signal: AbortSignal,
  onActivity: () => void,
): Promise<TaskResult> {
  try {
    if (task.kind === "shell" && task.isConfined)
      return await runConfinedTask(state, task, signal, onActivity);
    if (task.kind === "shell") return await runShellTask(state, task, signal, onActivity);
    return await (await import("./http-task")).runHttpTask(state, task, signal);
  } catch (error) {
    if (!isMusterError(error)) throw error;
    return { ending: "done", problem: error.message, output: "", durationMs: 0, reported: readEvents([]) };
  }
}

function describeInput(task: ShellTask | HttpTask, written: string): Record<string, string> {
  if (task.kind === "shell") return { command: task.command, ...task.env };
  return { request: written, ...task.values.fixture?.values, marker: task.values.marker };
}
