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
import { describeMending, markAsData, oneLine, writeRunReport } from "@/server/runs/run-report";
import { listQuestions } from "@/server/runs/steps/questions";
import { needsSecondApprover } from "@/server/work/approver";
import type { ToolAnswer, ToolScope } from "./define-tool";

const LISTED_QUESTIONS = 10;

export async function answerForRun(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer> {
  const [row, baseUrl] = await Promise.all([findRun(ctx.db, id), publicUrl(ctx)]);
  const run = toRunSummary(row, baseUrl);
  const [report, { failures, branches }, missingWorker, questions] = await Promise.all([
    writeRunReport(ctx.db, row, baseUrl),
    readRun(ctx, { id }),
    isLive(run.status) ? describeMissingWorker(ctx, id) : null,
    listQuestions(ctx, { id }),
  ]);
  const isAtOwnCap = run.pausedFor === "agent-cap" || run.pausedFor === "cost-cap";
  const step = isAtOwnCap ? await whoRaisesCap(ctx, row, run.url) : nextStep(run, scope);
  const next = questions.length > 0 && run.pausedFor !== "answer" ? `${whoAnswers(run)} ${step}` : step;
  const asked = questions
    .slice(0, LISTED_QUESTIONS)
    .map(({ id, question, choices }) => ({ id, question, choices }));
  const asking =
    asked.length > 0 &&
    markAsData("Open questions", asked.map(({ question }) => oneLine(question, 1000)).join("\n"));
  return {
    text: [report, asking, missingWorker, next].filter(Boolean).join("\n\n"),
    data: { ...run, questions: asked, failures, branches, missingWorker, next },
  };
}

/** What the agent should do about a run that has reached one of its caps. */
export async function whoRaisesCap({ db, actor }: Context, run: RunRow, url: string): Promise<string> {
  return needsSecondApprover(actor, await findProject(db, run.projectId), run)
    ? `Only a person can raise a cap, and in this project not the proposer. Tell the user to ask a teammate, who can resume it at ${url}.`
    : `Only a person can raise a cap. Tell the user, who can resume it at ${url}.`;
}

function whoAnswers({ id, url }: RunSummary): string {
  return `The script has a question that only a person can answer. Tell the user, who can answer at ${url} (or with "muster answer ${id} <value>").`;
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
      if (run.pausedFor === "answer")
        return `${whoAnswers(run)} The run then goes on by itself, so do not resume it.`;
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
