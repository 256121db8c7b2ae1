import type { FailureCause, PauseCause } from "@/server/core/agents/agent-outcome";
import { judgeReturn } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import { agentRequestSchema } from "@/server/core/runs/script-schemas";
import type { StepSummary } from "@/server/core/runs/step-view";
import { DETAILS_PER_PAGE, type SharedDetail, type SharedRun } from "@/server/core/share-view";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { excerptOfJson, excerptOfText } from "@/server/runs/excerpt";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { readPinnedScript } from "@/server/runs/pinned-script";
import { callsOfAttempt, readResultJson, toRunSummary } from "@/server/runs/read-run";
import { requestOf, toStepSummary } from "@/server/runs/steps/stored-step";
import { CALL_BODY, toCallSummary } from "@/server/runs/watch-run";
import { fromStored } from "@/server/core/stored";
import { describeProblem } from "@/server/core/text/describe-problem";
import { BUDGET_REACHED } from "@/server/core/usage/budget-view";
import type { Masker } from "./mask";
import { maskerOfRun } from "./masker-of-run";
import { DETAIL_CHARACTERS, type Reading, textsOf } from "./reading";
import { readSharedFindings } from "./shared-findings";

const PAUSE_REASONS: Record<PauseCause | "answer", string> = {
  answer: "It waits for a person's answer",
  "agent-cap": "It reached its cap on agents",
  "cost-cap": "It reached its cost cap",
  "daily-cap": "The project reached its daily cap",
  "monthly-cap": BUDGET_REACHED,
  quota: "A provider's quota is spent",
  auth: "A model or its key needs attention",
  "unknown-model": "A provider does not serve its model",
  outage: "A provider is down or out of reach",
};

type Call = Omit<Rows.AgentCall, keyof typeof CALL_BODY>;

export async function readSharedRun(platform: Platform, id: string, reading: Reading): Promise<SharedRun> {
  const { db } = platform;
  const run = await findRun(db, id);
  const [{ input }, calls] = await Promise.all([
    readPinnedScript(db, id),
    db.agentCall.findMany({
      where: callsOfAttempt(id, run.attempt),
      omit: CALL_BODY,
      orderBy: { position: "asc" },
    }),
  ]);
  const mask = await maskerOfRun(platform, id);
  const { status, dryRun, attempt, agents, usage, startedAt, endedAt, error } = toRunSummary(run, "");
  const resultJson = reading.hasDetails ? await readResultJson(platform, id) : null;
  return {
    ...{ kind: "run", status, dryRun, attempt, agents, usage, startedAt, endedAt },
    workflow: mask.text(run.workflow),
    description: mask.text(input.script.meta.description),
    reason: reasonOf(run),
    phases: input.script.meta.phases.map(({ title }) => mask.text(title)),
    calls: calls.map((call, index) => toSharedCall(call, index + 1, mask)),
    steps: await readSharedSteps(platform, id, mask),
    details: reading.hasDetails
      ? {
          result: resultJson === null ? null : mask.excerpt(excerptOfJson(resultJson)),
          findings: await readSharedFindings(platform, id, mask),
          error: error && mask.text(describeProblem(error)),
          page: await readExchanges(platform, calls, reading.from, mask),
        }
      : null,
  };
}

function reasonOf(run: RunRow): string | null {
  if (run.pausedFor !== null) return PAUSE_REASONS[run.pausedFor as keyof typeof PAUSE_REASONS];
  if (run.status === "failed") return "The run ended with an error";
  const hasReturned = run.status === "partial" || run.status === "completed";
  return hasReturned ? judgeReturn(toRunSummary(run, "").agents).reason : null;
}

function toSharedCall(call: Call, number: number, mask: Masker): CallSummary {
  const { status, isReused, category, tries, waitingUntil, waitedMs, turns, usage, ...rest } =
    toCallSummary(call);
  const { queuedAt, startedAt, lastActivityAt, endedAt } = rest;
  return {
    ...{ status, isReused, category, tries, waitingUntil, waitedMs, turns, usage },
    ...{ queuedAt, startedAt, lastActivityAt, endedAt },
    id: String(number),
    position: number,
    // A label that the script did not give is the start of the prompt.
    label: call.hasOwnLabel ? mask.text(call.label) : `Agent ${number}`,
    phase: mask.text(call.phase),
    model: call.model && mask.text(call.model),
    cause: call.cause as FailureCause | null,
    waitingFor: call.waitingFor && "its turn",
    error: null,
    branch: null,
    origin: null,
    whyRan: null,
  };
}

async function readSharedSteps({ db }: Platform, runId: string, mask: Masker): Promise<StepSummary[]> {
  const steps = await db.stepCall.findMany({
    where: { runId },
    omit: { valueJson: true, outputTail: true, markJson: true },
    orderBy: { position: "asc" },
  });
  return steps.map((step) => {
    const { kind, position, status, exitCode, restarts, queuedAt, startedAt, endedAt } = toStepSummary(step);
    return {
      ...{ kind, position, status, exitCode, restarts, queuedAt, startedAt, endedAt },
      id: `step_${position + 1}`,
      // A label that the script did not give is the command or the question.
      label: requestOf(step).label === undefined ? `Step ${position + 1}` : mask.text(step.label),
      phase: mask.text(step.phase),
      outcome: exitCode === null ? null : `Exit code ${exitCode}`,
      answeredBy: null,
      originRunId: null,
    };
  });
}

async function readExchanges(
  { db }: Platform,
  calls: Call[],
  from: number,
  mask: Masker,
): Promise<SharedDetail[]> {
  const page: SharedDetail[] = [];
  // One at a time, since each prompt and answer can be megabytes until it is cut.
  for (const { id, error } of calls.slice(from - 1, from - 1 + DETAILS_PER_PAGE)) {
    const { requestJson, answerJson } = await db.agentCall.findUniqueOrThrow({
      where: { id },
      select: CALL_BODY,
    });
    const texts = textsOf(mask, {
      Prompt: excerptOfText(fromStored(agentRequestSchema, requestJson).prompt, DETAIL_CHARACTERS),
      Answer: answerJson === null ? null : excerptOfJson(answerJson, DETAIL_CHARACTERS),
      Error: error,
    });
    page.push({ number: from + page.length, texts });
  }
  return page;
}
