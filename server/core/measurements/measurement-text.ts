import { formatDuration, formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { changeOf, verifiedTally } from "./measurement-figures";
import type { Grade } from "./grades";
import type {
  CaseChange,
  CaseFigures,
  Change,
  Comparison,
  Figures,
  MeasurementDetail,
  MeasurementSummary,
} from "./measurement-view";
import { type Interval, rateOf } from "@/server/core/statistics/rates";

/** Measurements as people read them, the same in the terminal, the dashboard and reports. */

export function formatRate(rate: number | null): string {
  if (rate === null) return "unknown";
  // Only all and none may read as 100% and 0%.
  const percent = rate === 0 || rate === 1 ? rate * 100 : Math.min(99, Math.max(1, Math.round(rate * 100)));
  return `${percent}%`;
}

export function formatInterval([low, high]: Interval): string {
  return `${formatRate(low)} to ${formatRate(high)}`;
}

export function formatTurns(turns: number | null): string {
  return turns === null ? "unknown" : String(Number(turns.toFixed(1)));
}

export function formatPValue(pValue: number): string {
  return pValue < 0.001 ? "p < 0.001" : `p = ${pValue.toFixed(3)}`;
}

/** As in "60% (3 of 5; 95% interval 23% to 88%), 1 unverified". */
export function describeRate({ passed, failed, unverified, successRate, interval }: Figures): string {
  const rate =
    successRate === null
      ? "no verified trials"
      : `${formatRate(successRate)} (${passed} of ${passed + failed}; 95% interval ${formatInterval(interval)})`;
  return unverified === 0 ? rate : `${rate}, ${unverified} unverified`;
}

/** With one criterion, the score only repeats the success rate. */
export function hasOwnScore({ avgScore, successRate }: Pick<Figures, "avgScore" | "successRate">): boolean {
  return avgScore !== null && Math.abs(avgScore - (successRate ?? 0)) > 1e-9;
}

/** Null when nothing was judged. */
export function describeAgreement(agreement: MeasurementDetail["agreement"]): string | null {
  if (agreement === null) return null;
  const { own, overall } = agreement;
  if (overall.reviewed === 0) return "Nobody has reviewed a verdict of this judge yet.";
  const share = formatRate(overall.agreed / overall.reviewed);
  const here =
    own.reviewed === overall.reviewed
      ? ""
      : `, and with ${own.agreed} of ${own.reviewed} in this measurement`;
  return `People agreed with this judge on ${overall.agreed} of the ${count(overall.reviewed, "verdict")} that they reviewed (${share})${here}.`;
}

export function describeReview({ holds, review }: Grade): string | null {
  if (!review) return null;
  const did = review.holds === holds ? "agreed" : holds === null ? "decided it" : "overruled the judge";
  return `${review.by} ${did}${review.note ? `: ${review.note}` : "."}`;
}

export function describeCase({ passed, runs, avgScore }: CaseFigures): string {
  return `${passed} of ${runs}${avgScore === null ? "" : `, score ${formatRate(avgScore)}`}`;
}

/** The cases that got better or worse, as rows of case, before, after and change. */
export function changedCaseRows(cases: CaseChange[]): string[][] {
  return cases
    .filter(({ change }) => change !== "same")
    .map(({ id, before, after, change }) => [id, describeCase(before), describeCase(after), change]);
}

export function describePassK({ passK }: Figures): string {
  return passK.map(({ k, chance }) => `pass^${k} ${formatRate(chance)}`).join(", ");
}

export const RANKING_RULE =
  "Ranked by the lower end of the 95% interval, so 48 of 50 beats 5 of 5. The rank counts unverified trials as not passed, while the rate and interval shown leave them out.";

/** The one pass^k that stands beside a rate where there is no room for all. */
export const SHOWN_STREAK = 3;

export function streakOf({ passK = [] }: Partial<Pick<Figures, "passK">>): number | null {
  return passK.find(({ k }) => k === SHOWN_STREAK)?.chance ?? null;
}

export function describeGate({ gate, passed, runs }: MeasurementSummary): string | null {
  if (gate === null) return null;
  const needed = `${Number((gate.minRate * 100).toFixed(4))}% must pass`;
  if (gate.isMet === null) return needed;
  return `${gate.isMet ? "met" : "missed"}: ${needed}, and ${passed} of ${runs} did`;
}

/** Measurements of several variants, under a row of titles. */
export function sideBySideRows(peers: MeasurementSummary[]): string[][] {
  const rows = peers.map((peer) => [
    peer.variant ?? "",
    describeRate(peer),
    formatUsd(peer.costPerSuccessUsd),
    formatDuration(peer.avgDurationMs),
    peer.id,
  ]);
  return [["Model", "Success rate", "Cost per success", "Duration", "Measurement"], ...rows];
}

type ComparedFigures = Record<"before" | "after", Figures> &
  Pick<Comparison, "successRate" | "avgTurns" | "avgCostUsd" | "avgDurationMs" | "efficiency" | "categories">;

/** A comparison as rows of figure, before, after and change. */
export function comparisonRows(comparison: ComparedFigures): string[][] {
  const points = (share: number | null): string => `${Math.round((share ?? 0) * 100)} points`;
  const row = (name: string, change: Change, format: (figure: number | null) => string, unit = format) => [
    name,
    format(change.before),
    format(change.after),
    describeDelta(change, unit),
  ];
  const { before, after } = comparison;
  const [, , , rateChange = ""] = row("", comparison.successRate, formatRate, points);
  return [
    ["Success rate", describeRate(before), describeRate(after), rateChange],
    row(`pass^${SHOWN_STREAK}`, changeOf(streakOf(before), streakOf(after)), formatRate, points),
    ...(hasOwnScore(before) || hasOwnScore(after)
      ? [row("Score", changeOf(before.avgScore, after.avgScore), formatRate, points)]
      : []),
    row("Turns", comparison.avgTurns, formatTurns),
    row("Cost", comparison.avgCostUsd, formatUsd),
    row("Cost per success", changeOf(before.costPerSuccessUsd, after.costPerSuccessUsd), formatUsd),
    row("Duration", comparison.avgDurationMs, formatDuration),
    row("Efficiency", comparison.efficiency, formatRate, points),
    ...comparison.categories.map((shift) => [
      `${shift.category} failures`,
      `${shift.before} of ${verifiedTally(before).runs}`,
      `${shift.after} of ${verifiedTally(after).runs}`,
      describeDelta(failureShares(comparison, shift), points),
    ]),
  ];
}

/** The sides may differ in size, so it is a category's share of the verified trials that can be compared. */
export function failureShares(
  sides: Record<"before" | "after", Pick<Figures, "passed" | "failed">>,
  failures: Record<"before" | "after", number>,
): Change {
  const share = (side: "before" | "after"): number | null =>
    rateOf({ passes: failures[side], runs: verifiedTally(sides[side]).runs });
  return changeOf(share("before"), share("after"));
}

function describeDelta({ delta }: Change, unit: (figure: number) => string): string {
  return delta === null ? "unknown" : `${delta < 0 ? "-" : "+"}${unit(Math.abs(delta))}`;
}

/** As in "Any one of: Exit code 0; Output contains …". */
export function describeCriteria(plan: {
  criteria: string[];
  criteriaNeeded: "all" | "any";
  otherChecks?: string[];
}): string {
  const isChoice = plan.criteriaNeeded === "any" && plan.criteria.length > 1;
  const [listed, others] = [plan.criteria.join("; "), (plan.otherChecks ?? []).join("; ")];
  if (isChoice) return `Any one of: ${listed}${others && `. And also: ${others}`}`;
  return [listed, others].filter(Boolean).join("; ");
}
