import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { describeStatus } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { showAnswer } from "@/server/core/runs/step-view";
import { requirePerson } from "@/server/core/team/actor";
import { storableText, truncate } from "@/server/core/text/text";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { summarizeRun } from "@/server/runs/read-run";
import { announceWork } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { transitionWork } from "@/server/work/transition";
import { checkAnswerer, questionOf } from "./questions";
import { readAnswer } from "./read-answer";

const QUOTED_LENGTH = 200;
const LISTED_QUESTIONS = 10;

/** Stores a person's answer. A run that waited only for answers goes on, in the same attempt. */
export async function answerQuestion(
  ctx: Context,
  input: { id: string; questionId?: string; text: string },
): Promise<RunSummary> {
  const { actor, db } = ctx;
  requirePerson(actor, "member", "answer a question");
  const before = await findRun(db, input.id);
  await checkAnswerer(ctx, db, before);
  const step = await findOpenQuestion(db, before, input.questionId);
  const value = await readAnswer(questionOf(step), input.text);
  const quoted = JSON.stringify(truncate(showAnswer(value), QUOTED_LENGTH));

  const answered = await db.$transaction(async (tx) => {
    await wakeJob(ctx, tx, runLifeCycle.job(before));
    const outcome = `${actor.name} answered ${quoted}`;
    if (!(await closeQuestion(tx, step, { value, outcome, answererName: actor.name })))
      throw closedError(await tx.stepCall.findUnique({ where: { id: step.id } }));
    const run = await findRun(tx, before.id);
    const didWhat = `answered ${quoted} to ${JSON.stringify(step.label)} in`;
    await auditWork(tx, runLifeCycle, run, { actor, verb: "answer", didWhat });
    return run.pausedFor === "answer"
      ? transitionWork(tx, runLifeCycle, run, { status: "running", actor })
      : run;
  });
  await announceWork(ctx, runLifeCycle, answered);
  return summarizeRun(ctx, answered);
}

/** False when another answer, the timeout or the run's end came first. The caller has locked the run's job. */
export async function closeQuestion(
  tx: Tx,
  { id, runId }: Pick<Rows.StepCall, "id" | "runId">,
  { value, outcome, answererName }: { value: Json; outcome: string; answererName?: string },
): Promise<boolean> {
  const { revision } = await tx.run.update({
    where: { id: runId },
    data: { revision: { increment: 1 } },
    select: { revision: true },
  });
  const answer = { valueJson: JSON.stringify(value), outcome: storableText(outcome), answererName };
  const { count } = await tx.stepCall.updateMany({
    where: { id, status: "waiting" },
    data: { ...answer, status: "done", endedAt: new Date(), revision },
  });
  return count === 1;
}

async function findOpenQuestion(db: Tx, run: RunRow, id: string | undefined): Promise<Rows.StepCall> {
  const where = { runId: run.id, kind: "ask" };
  if (id !== undefined) {
    const named = await db.stepCall.findFirst({ where: { ...where, id } });
    if (named?.status === "waiting") return named;
    if (named) throw closedError(named);
    throw new MusterError(
      "not-found",
      `This run has no question "${id}". "muster questions ${run.id}" lists them.`,
    );
  }
  const open = await db.stepCall.findMany({
    where: { ...where, status: "waiting" },
    orderBy: { position: "asc" },
    take: LISTED_QUESTIONS,
  });
  if (!open[0])
    throw new MusterError("conflict", `This run has no open question. It is ${describeStatus(run.status)}.`);
  if (open.length === 1) return open[0];
  const listed = open.map((step) => `${step.id} (${step.label})`).join(", ");
  throw new MusterError(
    "invalid-input",
    `This run has several open questions. Name one with --question: ${listed}.`,
  );
}

function closedError(step: Rows.StepCall | null): MusterError {
  const why =
    step?.status === "done" ? (step.outcome ?? "It has an answer") : "The run no longer waits for it";
  return new MusterError("conflict", `This question is closed. ${why}.`);
}
