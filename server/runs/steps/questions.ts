import { errorMessage, isMusterError } from "@/server/core/errors";
import type { Question } from "@/server/core/runs/step-view";
import type { AskRequest } from "@/server/core/runs/steps";
import { requirePerson } from "@/server/core/team/actor";
import { truncate } from "@/server/core/text/text";
import { workHref } from "@/server/core/work/work-kind";
import type { Prisma, Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findRun, RUN_BODY, type RunRow } from "@/server/runs/find-run";
import { queueEvent } from "@/server/webhooks/queue-event";
import { checkSecondPerson } from "@/server/work/approver";
import { requestOf } from "./stored-step";

const MAX_LISTED = 1000;
const EVENT_DETAIL_LENGTH = 1000;

export function questionOf(step: Pick<Rows.StepCall, "requestJson">): AskRequest {
  return requestOf(step) as AskRequest;
}

/** An answer steers approved work, so it takes a person who could have approved that work. */
export async function checkAnswerer({ actor }: Context, tx: Tx, run: RunRow): Promise<void> {
  requirePerson(actor, "member", "answer a question");
  await checkSecondPerson(tx, actor, run, "answer its questions");
}

/** A run's open questions, oldest first. */
export async function listQuestions(ctx: Context, input: { id: string }): Promise<Question[]> {
  return findQuestions(ctx, { runId: (await findRun(ctx.db, input.id)).id });
}

export async function findQuestions(ctx: Context, where: Prisma.StepCallWhereInput): Promise<Question[]> {
  const steps = await ctx.db.stepCall.findMany({
    where: { ...where, status: "waiting" },
    include: { run: { omit: RUN_BODY } },
    orderBy: [{ queuedAt: "asc" }, { position: "asc" }],
    take: MAX_LISTED,
  });
  const refusals = new Map<string, string | null>();
  for (const { run } of steps)
    if (!refusals.has(run.id)) refusals.set(run.id, await refusalFor(ctx, run as RunRow));
  return steps.map(({ run, ...step }) => ({
    ...describeQuestion(step),
    run: { id: run.id, workflow: run.workflow },
    refusal: refusals.get(run.id) ?? null,
  }));
}

/** Call it in the transaction that opens the question. */
export async function queueQuestionEvent(
  tx: Tx,
  { id, projectId, workflow }: RunRow,
  step: Omit<Rows.StepCall, "revision">,
): Promise<void> {
  const { id: questionId, question, choices, dueAt } = describeQuestion(step);
  await queueEvent(tx, { topic: "approvals", projectId }, () => ({
    type: "run.answer_needed",
    headline: `The run of ${workflow} has a question`,
    detail: truncate(question, EVENT_DETAIL_LENGTH),
    path: workHref("run", id),
    data: { id, workflow, questionId, question, choices, dueAt },
  }));
}

function describeQuestion(step: Omit<Rows.StepCall, "revision">): Omit<Question, "run" | "refusal"> {
  const { question, choices = null, schema = null, default: fallback } = questionOf(step);
  return {
    ...{ id: step.id, question, choices, schema },
    ...(fallback !== undefined && { default: fallback }),
    askedAt: (step.startedAt ?? step.queuedAt).toISOString(),
    dueAt: step.dueAt?.toISOString() ?? null,
  };
}

async function refusalFor(ctx: Context, run: RunRow): Promise<string | null> {
  try {
    await checkAnswerer(ctx, ctx.db, run);
    return null;
  } catch (error) {
    if (isMusterError(error)) return errorMessage(error);
    throw error;
  }
}
