import type { Script } from "@/server/core/runs/script-protocol";
import { readScript } from "@/server/definitions/scripts/read-script";
import type { FilledShell } from "@/server/definitions/workflow-md/fill-subject";
import type { HttpRequest } from "@/server/definitions/workflow-md/markdown-workflow";
import type { TrialValues } from "@/server/definitions/workflow-md/placeholders";

export interface ShellTask extends FilledShell {
  /** Besides 0, the exit codes that do not mean that the task failed. */
  acceptedStatuses: number[];
  /** The run whose output the command can read from the file that MUSTER_OUTPUT names. */
  inputRunId: string | null;
  /** What the Setup Command starts in the background goes on for the trials. */
  isSetup?: boolean;
  /** It is a trial's task, which a cap holds back. A verifier checks what has been paid for, so it goes ahead. */
  isTrial?: boolean;
}

export interface HttpTask {
  kind: "http";
  /** Filled only when it is sent, so that no secret of the environment is stored. */
  request: HttpRequest;
  values: TrialValues;
  /** The statuses from 400 up that do not mean that the task failed. */
  acceptedStatuses: number[];
  pollIntervalMs: number;
}

/**
 * One step of a workflow.md, carried out as a run's only call. A command or a request gets the user's environment
 * and no sandbox, so a task comes from a run's settings alone: no script and no proposal can name one.
 */
export type PinnedTask = ShellTask | HttpTask | { kind: "agent"; systemPrompt: string | null };

const SOURCE = `export const meta = { name: "task", description: "One step of a measurement" };
const answer = await agent(args.prompt, args.options);
if (answer === null) throw args.options.label + " failed.";
return answer;
`;

let script: Script | undefined;

/** What every run with a task executes. It is stored nowhere: such a run's version is the workflow that it serves. */
export function taskScript(): Script {
  return (script ??= readScript(SOURCE, {}));
}
