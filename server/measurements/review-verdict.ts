import { z } from "zod";
import { categorizeFailure } from "@/server/core/categories/categorize";
import { MusterError } from "@/server/core/errors";
import { type Grade, gradesOf, scoreOf, verdictOf } from "@/server/core/measurements/grades";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { roleOf } from "@/server/core/measurements/measurement-role";
import { type MeasurementDetail, OUTCOMES } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { requirePerson } from "@/server/core/team/actor";
import { storableText } from "@/server/core/text/text";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { announceAmendment } from "./amend-trials";
import { recountTrials } from "./count-trials";
import { findMeasurement, type MeasurementRow } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";

export const reviewSchema = z.object({
  index: z.int().min(1).max(MAX_RUNS),
  /** Its place among the trial's grades, from 1. It can be left out when the judge gave one verdict. */
  criterion: z.int().min(1).optional(),
  /** Null takes an earlier review back. */
  holds: z.boolean().nullable(),
  note: z.string().trim().max(1000).default(""),
});

const UNCATEGORIZED = {
  category: null,
  evidence: null,
  detail: null,
  decidedBy: null,
  correctedByName: null,
};

/** The start and end of what a trial gave, which a person needs to review its verdicts. */
export async function readTrialOutput(
  { db }: Context,
  { id, index }: { id: string; index: number },
): Promise<{ output: string | null }> {
  const trial = await db.trial.findFirst({ where: { measurementId: id, index }, select: { output: true } });
  if (trial) return trial;
  throw new MusterError("not-found", `${id} has no trial ${index}.`);
}

/** Records a person's own verdict on one criterion, which agrees with the judge's or overrules it. */
export async function reviewVerdict(
  ctx: Context,
  input: { id: string } & z.infer<typeof reviewSchema>,
): Promise<MeasurementDetail> {
  const { actor } = ctx;
  const { id, index, holds, note } = input;
  requirePerson(actor, "member", "review a verdict");
  await ctx.db.$transaction(async (tx) => {
    // The lock comes first, so that of two reviews of a trial the later one sees the earlier.
    await tx.measurement.updateMany({ where: { id }, data: { revision: { increment: 1 } } });
    const measurement = await findMeasurement(tx, id);
    const trial = await findReviewable(tx, measurement, index);
    const grades = gradesOf(trial);
    const grade = chooseGrade(grades, input);
    const isOverruling = holds !== null && holds !== grade.holds;
    if (isOverruling || grade.review) await checkSecondPerson(tx, actor, measurement, "overrule its judge");
    grade.review = holds === null ? undefined : { holds, note, by: actor.name, at: new Date().toISOString() };
    await tx.trial.updateMany({ where: { measurementId: id, index }, data: regraded(trial, grades) });
    await recountTrials(tx, id);
    const did = holds === null ? "withdrew a review of" : isOverruling ? "overruled" : "agreed with";
    await auditWork(tx, measurementLifeCycle, measurement, {
      actor,
      verb: isOverruling ? "overrule" : "review",
      didWhat: `${did} the judge on trial ${index} of`,
    });
  });
  return announceAmendment(ctx, id);
}

async function findReviewable(tx: Tx, measurement: MeasurementRow, index: number): Promise<Rows.Trial> {
  const role = roleOf(measurement);
  if (role.name === "optimization-side" && !hasEnded(measurement.status))
    throw new MusterError(
      "conflict",
      `${role.optimizationId} is still counting these trials. Review them afterward.`,
    );
  const trial = await tx.trial.findUnique({
    where: { measurementId_index: { measurementId: measurement.id, index } },
  });
  if (trial?.outcome) return trial;
  throw trial
    ? new MusterError("conflict", `Trial ${index} has not ended. Wait for it.`)
    : new MusterError("not-found", `${measurement.id} has no trial ${index}.`);
}

function chooseGrade(grades: Grade[], { index, criterion }: { index: number; criterion?: number }): Grade {
  const judged = grades.filter(({ by }) => by === "judge");
  const chosen = criterion === undefined ? judged.length === 1 && judged[0] : grades[criterion - 1];
  if (chosen && chosen.by === "judge") return chosen;
  const choices = judged.map((grade) => `${grades.indexOf(grade) + 1} (${grade.criterion})`);
  throw new MusterError(
    "invalid-input",
    judged.length === 0
      ? `No judge gave a verdict on trial ${index}, and rules and commands cannot be overruled.`
      : `Give a criterion that the judge decided: ${choices.join(", ")}.`,
  );
}

/** A trial that stays failed keeps its category. */
function regraded(trial: Rows.Trial, grades: Grade[]): Partial<Rows.Trial> {
  const { verification, reason } = verdictOf(grades);
  const outcome = OUTCOMES[verification];
  const change = {
    ...{ verification, outcome, score: scoreOf(grades), gradesJson: JSON.stringify(grades) },
    isReviewed: grades.some(({ review }) => review),
    reason: outcome === "passed" ? null : storableText(reason, 1100),
  };
  if (outcome !== "failed") return { ...change, ...UNCATEGORIZED, isUnsure: false };
  if (trial.outcome === "failed") return change;
  const { evidence, ...found } = categorizeFailure({ message: trial.output ?? "", cause: "judge", reason });
  return { ...change, ...found, evidence: storableText(evidence) };
}
