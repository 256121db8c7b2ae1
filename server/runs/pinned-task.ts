import { z } from "zod";
import type { Script } from "@/server/core/runs/script-protocol";
import { readScript } from "@/server/definitions/scripts/read-script";
import { httpRequestSchema } from "@/server/definitions/workflow-md/markdown-workflow";
import { trialValuesSchema } from "@/server/definitions/workflow-md/placeholders";
import { storedObject, storedTexts } from "@/server/core/stored";

const shellTaskSchema = storedObject({
  kind: z.literal("shell"),
  command: z.string(),
  env: storedTexts,
  /** Besides 0, the exit codes that do not mean that the task failed. */
  acceptedStatuses: z.array(z.number()),
  /** The run whose output the command can read from the file that MUSTER_OUTPUT names. */
  inputRunId: z.string().nullable(),
  /** What the Setup Command starts in the background goes on for the trials. */
  isSetup: z.boolean().optional(),
  /** It is a trial's task, which a cap holds back. A verifier checks what has been paid for, so it goes ahead. */
  isTrial: z.boolean().optional(),
  /** It is a merge's check, which runs what agents wrote, and so gets their environment and sandbox. */
  isConfined: z.boolean().optional(),
});
export type ShellTask = z.infer<typeof shellTaskSchema>;

const httpTaskSchema = storedObject({
  kind: z.literal("http"),
  /** Filled only when it is sent, so that no secret of the environment is stored. */
  request: httpRequestSchema,
  values: trialValuesSchema,
  /** The statuses from 400 up that do not mean that the task failed. */
  acceptedStatuses: z.array(z.number()),
  pollIntervalMs: z.number(),
});
export type HttpTask = z.infer<typeof httpTaskSchema>;

/**
 * One step of a workflow.md, carried out as a run's only call, or a judge's call for each statement. A command or a request gets the user's environment
 * and no sandbox, so a task comes from a run's settings alone: no script and no proposal can name one.
 */
export const pinnedTaskSchema = z.discriminatedUnion("kind", [
  shellTaskSchema,
  httpTaskSchema,
  storedObject({
    kind: z.literal("agent"),
    systemPrompt: z.string().nullable(),
    /** Narrows the built-in tools to these. */
    toolNames: z.array(z.string()).optional(),
    omitsProjectInstructions: z.boolean().optional(),
    /** It gets the instruction files of the project's own folder, since a fix could rewrite those of a worktree. */
    isVerifier: z.boolean().optional(),
    /** Set in a trial of a skill. `folder` is from the project's root, and null in a trial without the skill. */
    skill: storedObject({ folder: z.string().nullable(), isAtOtherCommit: z.boolean() }).optional(),
  }),
]);
export type PinnedTask = z.infer<typeof pinnedTaskSchema>;

const SOURCE = `export const meta = { name: "task", description: "One step of a measurement" };
if (args.calls) return parallel(args.calls.map((call) => () => agent(args.prompt + call.ending, call.options)));
const answer = await agent(args.prompt, args.options);
if (answer === null) throw args.options.label + " failed.";
return answer;
`;

let script: Script | undefined;

/** What every run with a task executes. It is stored nowhere: such a run's version is the workflow that it serves. */
export function taskScript(): Script {
  return (script ??= readScript(SOURCE, {}));
}
