import { z } from "zod";
import { requireRole } from "@/server/core/team/actor";
import { checkAgentCap, checkCostCap } from "@/server/core/work/caps";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { summarizeRun } from "@/server/runs/read-run";
import { MusterError } from "@/server/core/errors";
import { resumeRun } from "@/server/runs/resume-run";
import { defineTool, idInput } from "@/server/workflow-tools/define-tool";
import { whoRaisesCap } from "@/server/workflow-tools/run-answer";
import { findWork } from "@/server/workflow-tools/work";

export const resumeTool = defineTool({
  name: "workflow_resume",
  title: "Resume a run",
  effect: "changes",
  description:
    "Continues a stopped, failed, partial or paused run with the script and caps that were approved. Agents that answered keep their answers, and only the rest run again. It cannot pass a cap, which only a person can raise. Resume a run that a person stopped only when they ask. To change the script, call workflow_propose with from, which keeps the answers too.",
  input: z.object({ id: idInput }),

  async run(ctx, scope, { id }) {
    requireRole(ctx.actor, "member", "resume a run");
    const work = await findWork(ctx, scope, id);
    await refuseAtCap(ctx, await findRun(ctx.db, id));
    await resumeRun(ctx, { id });
    return work.describe(ctx, scope, id);
  },
});

/** The driver would only pause it again, at the price of an empty attempt and one more report. */
async function refuseAtCap(ctx: Context, run: RunRow): Promise<void> {
  const { status, caps, url } = await summarizeRun(ctx, run);
  if (status !== "paused") return;
  const cap =
    checkAgentCap(caps.agentsStarted, caps.maxAgents) ?? checkCostCap(caps.spentUsd, caps.maxCostUsd);
  if (!cap) return;
  throw new MusterError("forbidden", `${cap.message} ${await whoRaisesCap(ctx, run, url)}`);
}
