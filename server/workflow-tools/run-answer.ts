import { parseOutsideSession } from "@/server/core/sessions/outside-session";
import { describeQuotaWait } from "@/server/core/runs/quota-wait";
import { describeResume, isLive } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { findProject } from "@/server/projects/project";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { readRun, toRunSummary } from "@/server/runs/read-run";
import { describeMending, writeRunReport } from "@/server/runs/run-report";
import { needsSecondApprover } from "@/server/work/approver";
import type { ToolAnswer, ToolScope } from "./define-tool";

export async function answerForRun(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer> {
  const [row, baseUrl] = await Promise.all([findRun(ctx.db, id), publicUrl(ctx)]);
  const run = toRunSummary(row, baseUrl);
  const [report, { failures, branches }, missingWorker] = await Promise.all([
    writeRunReport(ctx.db, row, baseUrl),
    readRun(ctx, { id }),
    isLive(run.status) ? describeMissingWorker(ctx, id) : null,
  ]);
  const isAtOwnCap = run.pausedFor === "agent-cap" || run.pausedFor === "cost-cap";
  const next = isAtOwnCap ? await whoRaisesCap(ctx, row, run.url) : nextStep(run, scope);
  return {
    text: [report, missingWorker, next].filter(Boolean).join("\n\n"),
    data: { ...run, failures, branches, missingWorker, next },
  };
}

/** What the agent should do about a run that has reached one of its caps. */
export async function whoRaisesCap({ db, actor }: Context, run: RunRow, url: string): Promise<string> {
  return needsSecondApprover(actor, await findProject(db, run.projectId), run)
    ? `Only a person can raise a cap, and in this project not the proposer. Tell the user to ask a teammate, who can resume it at ${url}.`
    : `Only a person can raise a cap. Tell the user, who can resume it at ${url}.`;
}

/** What the agent should do about work of any kind that awaits approval or is under way. */
export function followingStep(
  work: Pick<RunSummary, "id" | "url" | "status" | "sessionId">,
  scope: ToolScope,
): string {
  const isReportedHere = scope.sessionId !== undefined && work.sessionId === scope.sessionId;
  const follow = isReportedHere
    ? "End your turn without waiting: its report arrives in this session by itself."
    : "Call workflow_wait, again and again until it has ended.";
  if (work.status !== "awaiting-approval") return follow;
  return isReportedHere && !parseOutsideSession(work.sessionId ?? "")
    ? `Nothing runs until a person approves the plan, which is shown in this chat. ${follow}`
    : `Nothing runs until a person approves the plan. Give the user this link: ${work.url} (or they can run "muster approve ${work.id}"). ${follow}`;
}

/** What the agent should do about a run as it stands. */
export function nextStep(run: RunSummary, scope: ToolScope): string {
  const resume = `workflow_resume ${describeResume(run.agents)}`;
  switch (run.status) {
    case "running":
      return run.quotaWait
        ? `${describeQuotaWait(run.quotaWait)} Tell the user, and do not wait for it in this turn.`
        : followingStep(run, scope);
    case "awaiting-approval":
    case "stopping":
      return followingStep(run, scope);
    case "declined":
      return "It will not run. Do not propose it again unless the user asks.";
    case "stopped":
      return `Leave it stopped unless the user asks to continue; then ${resume}.`;
    case "paused":
      return run.pausedFor?.endsWith("-cap")
        ? `Only a person can raise a cap. Tell the user, who can resume it at ${run.url}.`
        : `Tell the user the reason. Once they have mended it, ${resume}.`;
    case "failed":
      return `${describeMending(run) ?? "If the script is at fault, fix it and propose it again."} If the cause has passed, ${resume}.`;
    case "partial":
      return `Tell the user which agents failed, since the result lacks their part. workflow_result reads the result, and ${resume}. ${describeMending(run) ?? ""}`.trimEnd();
    case "completed":
      return "workflow_result reads the whole result.";
  }
}
