import { z } from "zod";
import { isLive } from "@/server/core/runs/run-status";
import { definitionOf } from "@/server/kinds/kinds";
import { workTopic } from "@/server/work/announce";
import type { WorkRow } from "@/server/work/definition";
import { stopWork } from "@/server/work/stop";
import { defineTool, idInput } from "@/server/workflow-tools/define-tool";
import { findWork } from "@/server/workflow-tools/work";

/** Some clients give up on a call after 60 seconds. This leaves time to answer within 50 on a busy machine. */
const WAIT_MS = 45_000;
const POLL_INTERVAL_MS = 250;

const input = z.object({ id: idInput });

export const statusTool = defineTool({
  name: "workflow_status",
  title: "Read a run's status",
  effect: "reads",
  description:
    "Says at once how a run or a measurement stands: status, agents answered and failed, cost, and what to do next. A partial run returned a result although some agents failed. To wait for the end, call workflow_wait instead of repeating this.",
  input,
  run: async (ctx, scope, { id }) => (await findWork(ctx, scope, id)).describe(ctx, scope, id),
});

export const waitTool = defineTool({
  name: "workflow_wait",
  title: "Wait for a run",
  effect: "reads",
  description:
    "Waits for a run or a measurement to be approved and then to end or pause, and gives its report. It returns within 50 seconds even if the run is still awaiting approval or running; then call it again. Give the user the approval link before you wait.",
  input,
  async run(ctx, scope, { id }) {
    const deadlineMs = Date.now() + WAIT_MS;
    const work = await findWork(ctx, scope, id);
    while (Date.now() < deadlineMs && !scope.signal.aborted && isPending(await work.find(ctx.db, id))) {
      await ctx.signals.wait(workTopic(id), POLL_INTERVAL_MS, scope.signal);
    }
    return work.describe(ctx, scope, id);
  },
});

export const stopTool = defineTool({
  name: "workflow_stop",
  title: "Stop a run",
  effect: "changes",
  description:
    "Stops a run or a measurement and its agents, or withdraws a plan that awaits approval. Answers already given are kept for workflow_resume. A run that has ended stays as it is.",
  input,
  async run(ctx, scope, { id }) {
    const work = await findWork(ctx, scope, id);
    await stopWork(ctx, definitionOf(id), { id });
    return work.describe(ctx, scope, id);
  },
});

function isPending({ status }: WorkRow): boolean {
  return status === "awaiting-approval" || isLive(status);
}
