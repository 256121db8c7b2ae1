import { DEFAULT_TIMEOUT_SECONDS, MAX_OUTPUT_LENGTH, SHELL } from "@/server/core/agents/tool-declarations";
import { detectSandbox } from "@/server/platform/command-sandbox";
import { type CommandResult, runCommand } from "@/server/platform/processes";
import { defineTool, type ToolScope } from "./define-tool";
import { sandboxOf, variablesIn } from "@/worker/agents/workspace-commands";

export const shellTool = defineTool({
  ...SHELL,
  async run({ command, timeout_seconds: seconds = DEFAULT_TIMEOUT_SECONDS }, scope, control) {
    const { signal, onActivity, allowSilence = (work) => work() } = control;
    const { directory, jobId } = scope.workspace;
    const sandbox = await sandboxOf(scope.workspace);
    const result = await allowSilence(() =>
      runCommand(scope.platform, {
        command,
        directory,
        variables: variablesIn(scope.platform.env, scope.workspace),
        jobId,
        timeoutMs: seconds * 1000,
        signal,
        onOutput: () => onActivity(),
        sandbox,
        maxOutputLength: MAX_OUTPUT_LENGTH,
      }),
    );
    const isError = result.exitCode !== 0;
    const notes = [
      result.isTruncated ? "To see the rest, send the output to a file and read or search that." : "",
      isError ? describeFailure(result, seconds) : "",
      isError ? await explainSandbox(scope, result.output) : "",
    ];
    const lines = [result.output.trimEnd(), ...notes.map((note) => note && `[${note}]`)];
    return { output: lines.filter(Boolean).join("\n") || "[Exit code 0, no output.]", isError };
  },
});

function describeFailure({ ending, exitCode }: CommandResult, seconds: number): string {
  if (ending === "timed-out")
    return `Timed out after ${seconds} s. Raise timeout_seconds if it needs longer.`;
  if (ending === "aborted") return "The command was stopped.";
  return exitCode === null ? "The command was killed by a signal." : `Exit code ${exitCode}.`;
}

const NO_CREDENTIALS =
  /denied \(publickey|host key verification failed|\bE401\b|ENEEDAUTH|unable to locate credentials|gh auth login/i;

/** Without this a model keeps trying other ways to do what the sandbox forbids. */
async function explainSandbox({ platform, workspace }: ToolScope, output: string): Promise<string> {
  if (!(await detectSandbox(platform.env)).isActive) return "";
  if (/read-only file system|resource busy/i.test(output)) {
    return "The sandbox lets commands write only to the project folder, /tmp and granted paths, and not to git's settings or hooks. Only a person can grant more.";
  }
  if (workspace.grants.hideCredentials && NO_CREDENTIALS.test(output))
    return "This project hides credential stores such as ~/.ssh and ~/.aws from commands. Only a person can allow one.";
  const isOffline = !workspace.grants.network && /network|resolve|connect|EAI_AGAIN/i.test(output);
  return isOffline ? "The network is turned off for this project's agents." : "";
}
