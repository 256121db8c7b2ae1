/** What became of each of a trial's criteria, and what they add up to. */
import { z } from "zod";
import { fromStored, storedObject } from "@/server/core/stored";

export const VERIFIER_CRITERION = "Verify Command";

const gradeSchema = storedObject({
  /** As written, so that it is the same in every case. */
  criterion: z.string(),
  /** `judge` is a model: one that decided a statement, or the agent of a Verify Command. */
  by: z.enum(["rule", "command", "judge"]),
  /** It is in a list of which any one is enough. */
  isAlternative: z.boolean().optional(),
  /** What a judge was asked, with the case's values filled in. */
  statement: z.string().optional(),
  /** Null when its check broke. A review does not change it. */
  holds: z.boolean().nullable(),
  reason: z.string(),
  /** A person's own verdict, which counts in place of the judge's. */
  review: storedObject({ holds: z.boolean(), by: z.string(), note: z.string(), at: z.string() }).optional(),
});
export type Grade = z.infer<typeof gradeSchema>;

const gradesSchema = z.array(gradeSchema);

export interface Verdict {
  verification: "confirmed" | "refuted" | "error";
  reason: string;
}

/** Of the verdicts that people looked at, those that they left standing. */
export interface Agreement {
  reviewed: number;
  agreed: number;
}

export function gradesOf({ gradesJson }: { gradesJson: string | null }): Grade[] {
  return gradesJson === null ? [] : fromStored(gradesSchema, gradesJson);
}

export function standingOf({ holds, review }: Grade): boolean | null {
  return review ? review.holds : holds;
}

/** The grade that keeps a trial from passing. One that is refuted settles it, even if another check broke. */
export function decisiveGrade(grades: Grade[]): Grade | null {
  const alternatives = grades.filter(({ isAlternative }) => isAlternative);
  const best = alternatives.find(stands(true)) ?? alternatives.find(stands(null));
  const needed = grades.filter((grade) => !grade.isAlternative || !best || grade === best);
  return needed.find(stands(false)) ?? needed.find(stands(null)) ?? null;
}

export function verdictOf(grades: Grade[]): Verdict {
  const decisive = decisiveGrade(grades);
  if (!decisive) return { verification: "confirmed", reason: "The criteria were met." };
  return { verification: stands(false)(decisive) ? "refuted" : "error", reason: describeMiss(decisive) };
}

/** The share of criteria that held. Null while the trial is unverified. */
export function scoreOf(grades: Grade[]): number | null {
  if (verdictOf(grades).verification === "error") return null;
  return grades.length === 0 ? 1 : grades.filter(stands(true)).length / grades.length;
}

/** A verdict that the judge never gave is no test of it. */
export function agreementOf(grades: Grade[]): Agreement {
  const reviewed = grades.filter(({ holds, review }) => review && holds !== null);
  const agreed = reviewed.filter(({ holds, review }) => review?.holds === holds);
  return { reviewed: reviewed.length, agreed: agreed.length };
}

function stands(holds: boolean | null): (grade: Grade) => boolean {
  return (grade) => standingOf(grade) === holds;
}

function describeMiss({ criterion, statement, holds, reason, review }: Grade): string {
  if (review && review.holds !== holds)
    return `Not met: ${statement ?? criterion} (${[`decided by ${review.by}`, review.note].filter(Boolean).join(": ")})`;
  return statement !== undefined && holds === false ? `Not met: ${statement} (${reason})` : reason;
}
