import { z } from "zod";
import { describeProblem } from "@/server/core/text/describe-problem";
import { RUN_DEFAULTS } from "@/server/core/runs/run-options";
import { count } from "@/server/core/text/text";
import { oneLine } from "@/server/runs/run-report";
import { argsInput, defineTool, readArgs } from "@/server/workflow-tools/define-tool";
import { describePhases, listOf } from "@/server/workflow-tools/describe-plan";
import { MINIMAL_EXAMPLE } from "@/server/workflow-tools/examples";
import { checkWorkflow, type WorkflowCheck } from "@/server/runs/check-workflow";

export const checkTool = defineTool({
  name: "workflow_check",
  title: "Check a workflow script",
  effect: "reads",
  description: `Checks a workflow script for free: loads it, runs it on placeholder answers, and says what to fix and how many agents each phase starts. Call it before workflow_propose.

A script is plain JavaScript with no imports. It begins with a literal meta, awaits at the top level and returns its result:

${MINIMAL_EXAMPLE}

- agent(prompt, { label, phase, schema }) runs one agent with the project's files and tools. It sees only its prompt. It gives text, or a value that fits the JSON Schema, or null if it failed: handle null.
- parallel([() => agent(…), …]) runs functions at once, and gives their results in order.
- pipeline(items, stage, …) moves each item through the stages on its own. A stage gets (previous, item, index), and null ends that item.
- phase(title) groups the calls after it, log(…) notes progress, and args is the input.
- glob(pattern) lists the project's files, shell(command) gives { exitCode, stdout, stderr }, and ask(question, { choices, default }) waits for a person. Await them; they cost nothing.
- { worktree: name } on agent() and shell() shares one git worktree and branch.
- The script has no network, process, Date.now() or Math.random(). Pass such values in args.`,
  input: z.object({ script: z.string().describe("The script's whole text"), args: argsInput }),

  async run(ctx, { projectId, model }, { script, args }) {
    const check = await checkWorkflow(ctx, { projectId, script, model, args: readArgs(args) });
    const { meta, warnings, dryRun } = check;
    const next = verdictOn(check, script);
    return {
      text: [
        next,
        ...describePhases(dryRun.phases),
        ...listOf("Warnings", warnings.map(describeProblem)),
      ].join("\n\n"),
      data: { ok: dryRun.error === null, name: meta.name, warnings, dryRun, next },
    };
  },
});

function verdictOn({ meta, warnings, dryRun }: WorkflowCheck, script: string): string {
  const { error, agents, isComplete } = dryRun;
  const loads = `${JSON.stringify(oneLine(meta.name))} is valid`;
  if (error) {
    const line = error.line === null ? undefined : script.split(/\r\n?|\n/)[error.line - 1];
    return [
      `The script loads, but its dry run fails. ${oneLine(describeProblem(error), 1000)}`,
      ...(line ? [`That line reads: ${oneLine(line)}`] : []),
      "Fix it and check again. If it only lacks input, pass args. Placeholder answers fit each call's schema, so give a schema to an agent whose text you parse.",
    ].join("\n");
  }
  if (agents === 0 && isComplete && dryRun.steps.every(({ kind, calls }) => kind === "glob" || calls === 0)) {
    return `${loads}, but its dry run starts no agents. If it needs input, check it again with args.`;
  }
  const started = `${loads}. Its dry run starts ${isComplete ? "" : "at least "}${count(agents, "agent")}`;
  if (agents > RUN_DEFAULTS.maxAgents) {
    return `${started}, so a run would pause at the cap of ${RUN_DEFAULTS.maxAgents}. Bound every loop, give each agent several items, or tell the user to raise the cap when approving.`;
  }
  return `${started}. ${warnings.length > 0 ? "Mend the warnings, then" : "Next,"} call workflow_propose.`;
}
