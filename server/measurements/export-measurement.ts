import { stringify } from "csv-stringify/sync";
import { verifiedTally } from "@/server/core/measurements/measurement-figures";
import { comparisonRows, failureShares } from "@/server/core/measurements/measurement-text";
import type { Comparison, MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { fenced } from "@/server/core/text/text";

const FIGURES = [
  "successRate",
  "avgTurns",
  "avgCostUsd",
  "costPerSuccessUsd",
  "avgDurationMs",
  "efficiency",
] as const;
const TRIAL_COLUMNS = [
  ...["index", "fixture", "task", "verification", "outcome", "category", "detail", "evidence"],
  ...["durationMs", "turns", "efficiency", "inputTokens", "outputTokens", "costUsd", "runId"],
] as const;

/** For a pull request. */
export function comparisonMarkdown(comparison: Comparison): string {
  const { before, after, diff, changedFiles } = comparison;
  const rows = [
    ["", "Before", "After", "Change"],
    ["---", "---", "---", "---"],
    ...comparisonRows(comparison),
  ];
  return `${[
    `### ${asText(after.workflow)}: ${comparison.verdict}`,
    comparison.summary,
    rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
    comparison.warnings.map((warning) => `- ${asText(warning)}`).join("\n"),
    changedFiles.length > 0 && `Changed files: ${changedFiles.map(asText).join(", ")}`,
    diff && fenced(diff.trimEnd(), "diff"),
    `[Before](${before.url}) · [After](${after.url})`,
  ]
    .filter(Boolean)
    .join("\n\n")}\n`;
}

export function comparisonCsv(comparison: Comparison): string {
  const { before, after, unsettled } = comparison;
  const [old, fresh] = [verifiedTally(before).runs, verifiedTally(after).runs];
  return toCsv([
    ["figure", "before", "after", "delta"],
    ["workflow", before.workflow, after.workflow, null],
    ["verdict", null, comparison.verdict, null],
    ["pValue", null, comparison.pValue, null],
    ...(unsettled ? [["verdictBeforeSettling", null, unsettled.verdict, null]] : []),
    ...(["runs", "passed", "failed", "unverified"] as const).map((key) => [
      ...[key, before[key], after[key]],
      after[key] - before[key],
    ]),
    ...FIGURES.map((key) => [key, comparison[key].before, comparison[key].after, comparison[key].delta]),
    ["verified", old, fresh, fresh - old],
    ...comparison.categories.flatMap((shift) => {
      const share = failureShares(comparison, shift);
      return [
        [shift.category, shift.before, shift.after, shift.delta],
        [`${shift.category} share of verified`, share.before, share.after, share.delta],
      ];
    }),
  ]);
}

export function trialsCsv({ trials }: MeasurementDetail): string {
  return toCsv([[...TRIAL_COLUMNS], ...trials.map((trial) => TRIAL_COLUMNS.map((column) => trial[column]))]);
}

/** A spreadsheet takes text that starts like a formula for one. A negative number must stay a number. */
function toCsv(rows: (string | number | null)[][]): string {
  const string = (text: string): string => (/^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) ? `'${text}` : text);
  return stringify(rows, { cast: { string }, quoted_match: /[;\t\r]/ });
}

export function asText(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|~&@#!]/g, "\\$&");
}
