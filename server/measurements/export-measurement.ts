import { verifiedTally } from "@/server/core/measurements/measurement-figures";
import { changedCaseRows, comparisonRows, failureShares } from "@/server/core/measurements/measurement-text";
import type { Comparison, MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { toCsv } from "@/server/core/text/csv";
import { markdownText } from "@/server/core/text/markdown-text";
import { fenced } from "@/server/core/text/text";

const LISTED_CASES = 50;
const FIGURES = [
  "successRate",
  "avgTurns",
  "avgCostUsd",
  "costPerSuccessUsd",
  "avgDurationMs",
  "efficiency",
  "avgScore",
] as const;
const TRIAL_COLUMNS = [
  ...["index", "fixture", "task", "verification", "outcome", "category", "detail", "evidence"],
  ...["durationMs", "turns", "efficiency", "inputTokens", "outputTokens", "costUsd", "runId", "score"],
] as const;

/** For a pull request. */
export function comparisonMarkdown(comparison: Comparison): string {
  const { before, after, diff, changedFiles } = comparison;
  const rows = [
    ["", "Before", "After", "Change"],
    ["---", "---", "---", "---"],
    ...comparisonRows(comparison),
  ];
  const cases = changedCaseRows(comparison.cases).map(
    ([id = "", from = "", to = "", change = ""]) =>
      `- ${markdownText(id)} got ${change}: from ${from} to ${to}`,
  );
  return `${[
    `### ${markdownText(after.workflow)}: ${comparison.verdict}`,
    comparison.summary,
    rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
    cases.length > 0 && ["Cases that changed:", ...cases.slice(0, LISTED_CASES)].join("\n"),
    comparison.warnings.map((warning) => `- ${markdownText(warning)}`).join("\n"),
    changedFiles.length > 0 && `Changed files: ${changedFiles.map(markdownText).join(", ")}`,
    diff && fenced(diff.trimEnd(), "diff"),
    after.url && `[Before](${before.url}) · [After](${after.url})`,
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

export function asText(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|~&@#!]/g, "\\$&");
}
