import type { Grid } from "@/server/core/measurements/cases";
import { standingOf } from "@/server/core/measurements/grades";
import { describeReview, formatRate } from "@/server/core/measurements/measurement-text";
import type { TrialView } from "@/server/core/measurements/measurement-view";
import { plain, table } from "./output";

/** Criteria are too long for a column's title, so they are numbered below. */
export function gridText({ criteria, rows }: Grid): string {
  if (rows.length === 0) return "It has no trials.";
  const lines = rows.map(({ id, runs, passed, avgScore, cells }) => [
    ...[id ?? "all", `${passed}/${runs}`, formatRate(avgScore)],
    ...cells.map((cell) =>
      cell
        ? `${cell.held}/${cell.held + cell.missed}${cell.undecided > 0 ? ` +${cell.undecided}?` : ""}`
        : "-",
    ),
  ]);
  const head = ["CASE", "PASSED", "SCORE", ...criteria.map((_, at) => `[${at + 1}]`)];
  return [
    table([head, ...lines]),
    ...criteria.map((criterion, at) => `[${at + 1}] ${plain(criterion)}`),
  ].join("\n");
}

export function gradesText({ index, fixture, outcome, score, grades, reason }: TrialView): string {
  const heading = `Trial ${index}${fixture === null ? "" : ` (${fixture})`}: ${outcome ?? "running"}, score ${formatRate(score)}`;
  const lines = grades.flatMap((grade, at) => {
    const holds = standingOf(grade);
    const title = grade.statement === undefined ? grade.criterion : `Judge: ${grade.statement}`;
    const remarks = [
      grade.review && grade.holds !== null
        ? `The judge said that it ${grade.holds ? "holds" : "fails"}: ${grade.reason}`
        : grade.reason,
      describeReview(grade),
    ].flatMap((text) => (text ? text.replace(/^/gm, "     ") : []));
    return [
      `${String(at + 1).padStart(3)}. ${holds === null ? "undecided" : holds ? "holds" : "fails"}: ${title}`,
      ...remarks,
    ];
  });
  return plain([heading, ...(lines.length > 0 ? lines : [reason ?? ""])].join("\n").trimEnd());
}
