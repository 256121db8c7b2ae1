import type { Grade } from "@/server/core/measurements/grades";
import type { MarkdownWorkflow } from "./markdown-workflow";
import { fillText, type TrialValues } from "./placeholders";

export function hasStatements({ criteria, fixtures }: MarkdownWorkflow): boolean {
  return (
    criteria.some(({ check }) => check.kind === "judge") ||
    fixtures.some(({ statements = [] }) => statements.length > 0)
  );
}

/** A statement's grade before the judge has spoken. One that a case leaves empty, as `${extra}` can, has none. */
export function openGrade(criterion: string, template: string, trial: TrialValues): Grade[] {
  const statement = fillText(template, trial).trim();
  if (/^[-–—]?$/.test(statement)) return [];
  return [{ criterion, by: "judge", statement, holds: null, reason: "The judge has not decided it." }];
}
