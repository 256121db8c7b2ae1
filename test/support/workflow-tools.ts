import { runWork } from "@/server/runs/run-work";
import { approveWork } from "@/server/work/decide";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { script, setUpRuns } from "./runs";

/** `setUpRuns`, with `tool` to call a workflow tool as the project's agent would. */
export async function setUpTools(options?: Parameters<typeof setUpRuns>[0]) {
  const runs = await setUpRuns(options);
  const tool = (name: string, input: unknown = {}, scope: object = {}, ctx = runs.ctx) =>
    callWorkflowTool(
      ctx,
      { projectId: runs.project.id, signal: new AbortController().signal, ...scope },
      `workflow_${name}`,
      input,
    );
  /** Proposes a script's body, approves it as a person, and waits for it. */
  async function runThroughTools(body: string, options: object = {}) {
    const { id } = (await tool("propose", { script: script(body) })).data;
    await approveWork(runs.ctx, runWork, { id, options });
    await runs.finish(id);
    return tool("wait", { id });
  }
  return { ...runs, tool, runThroughTools };
}
