import { DEFAULT_TIMEOUT_SECONDS } from "@/server/core/agents/tool-declarations";
import { RESTART_NOTE } from "@/server/core/runs/step-view";
import type { ShellRequest, ShellResult } from "@/server/core/runs/steps";
import { formatDuration } from "@/server/core/text/format";
import { storableText } from "@/server/core/text/text";
import { knownSecrets } from "@/server/models/known-secrets";
import { runCommand } from "@/server/platform/processes";
import type { DriveState } from "@/worker/drivers/run/drive-state";
import type { AskedStep, StepLedger } from "./step-ledger";
import { sandboxOf, variablesIn } from "@/worker/agents/workspace-commands";
import { artifactsFolderOf } from "@/worker/drivers/run/open-artifacts";

/** For each of the two streams. It is far more than an agent gets, since a script may parse what it reads. */
const MAX_OUTPUT_LENGTH = 1_000_000;
const TAIL_LENGTH = 4000;
const TAIL_INTERVAL_MS = 1000;
/** As `timeout` and a shell report these, so that no failure has a code that reads as false. */
const TIMED_OUT = 124;
const KILLED = 137;

/** Runs a script's command as an agent's would be run. Null when `signal` cut it off. */
export async function runStepCommand(
  { platform, journal, log, models, run, settings }: DriveState,
  ledger: StepLedger,
  { request, step }: AskedStep<ShellRequest>,
  { directory, signal }: { directory: string; signal: AbortSignal },
): Promise<ShellResult | null> {
  const secrets = await knownSecrets(platform, models);
  if (signal.aborted) return null;
  if (step.starts > 0) log.warnOnce(`${step.label}: ${RESTART_NOTE}`);
  ledger.update(step, {
    status: "running",
    starts: step.starts + 1,
    startedAt: new Date(),
    outputTail: null,
  });
  // Only a start that is stored tells the next drive that the command was cut off.
  await journal.commit();

  const { grants, hidden } = settings;
  const place = { directory, grants, hidden, artifacts: artifactsFolderOf({ platform, run, settings }) };
  const sandbox = await sandboxOf(place);
  let printed = "";
  const showTail = setInterval(() => {
    // Masked before it is cut, or the cut could leave half of a secret.
    const outputTail = storableText(secrets.text(printed).slice(-TAIL_LENGTH), TAIL_LENGTH) || null;
    if (outputTail !== step.outputTail) ledger.update(step, { outputTail });
  }, TAIL_INTERVAL_MS);
  const timeoutMs = Math.min(request.timeoutMs ?? DEFAULT_TIMEOUT_SECONDS * 1000, settings.deadlineMs);
  const result = await runCommand(platform, {
    ...{ directory, signal, timeoutMs },
    command: request.command,
    variables: variablesIn(platform.env, place),
    sandbox,
    jobId: run.id,
    maxOutputLength: MAX_OUTPUT_LENGTH,
    onOutput: (text) => (printed = (printed + text).slice(-4 * TAIL_LENGTH)),
  }).finally(() => clearInterval(showTail));
  if (result.ending === "aborted") return null;

  const stdout = secrets.text(result.stdout);
  const stderr = secrets.text(result.stderr);
  if (result.ending === "exited") return { exitCode: result.exitCode ?? KILLED, stdout, stderr };
  const note = `[Timed out after ${formatDuration(timeoutMs)}.]`;
  return { exitCode: TIMED_OUT, stdout, stderr: `${stderr.trimEnd()}\n${note}`.trimStart(), timedOut: true };
}
