import { formatUsd } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import { type OptimizationOptions, searchesModels } from "./optimization-options";
import { DEFAULT_MIN_GAIN, type OptimizationOutcome } from "./optimization-rules";
import type { OptimizationDetail, OptimizationSummary, RoundView } from "./optimization-view";
import { describeStatus, hasEnded } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";

/** Optimizations as people read them, the same in the terminal, the dashboard and reports. */

const LISTED_CASES = 10;

const OUTCOME_TITLES: Record<OptimizationOutcome, string> = {
  "target-confirmed": "Target confirmed",
  "target-observed": "Target observed",
  stagnated: "Stagnated",
  "max-iterations": "Out of rounds",
  "needs-human": "Needs a person",
  budget: "Cap reached",
  stopped: "Stopped",
  "baseline-only": "Baseline saved",
};

/** What an outcome claims, where its title could be read as more. */
export const OUTCOME_CLAIMS: Partial<Record<OptimizationOutcome, string>> = {
  "target-confirmed": "Fresh trials show that the true rate is above the target.",
  "target-observed": "The trials so far meet the target, but that could be chance: it is not confirmed.",
};

export const UNPROVEN = "Unproven: a quick optimization goes by raw rates, which chance alone can move.";

export function outcomeTitle(outcome: OptimizationOutcome, options: OptimizationOptions): string {
  const isFruitless = searchesModels(options) && (outcome === "stagnated" || outcome === "max-iterations");
  return isFruitless ? "Nothing confirmed" : OUTCOME_TITLES[outcome];
}

export function describeStanding({
  status,
  outcome,
  options,
}: Pick<OptimizationSummary, "status" | "outcome" | "options">): string {
  return outcome === null ? describeStatus(status) : outcomeTitle(outcome, options).toLowerCase();
}

/** Whether it has ended with fixes or models that nobody has adopted. */
export function awaitsAdoption({ status, branch, phaseModels, adoptedAt }: OptimizationSummary): boolean {
  return hasEnded(status) && (branch ?? phaseModels) !== null && adoptedAt === null;
}

export function describeAim(options: OptimizationOptions): string {
  const { metric, targetRate, minGain, baselineOnly } = options;
  if (baselineOnly) return "Measure and save the baseline";
  if (searchesModels(options))
    return `Find the cheapest models that pass over ${formatRate(targetRate)} of trials`;
  if (metric === "success") return `Pass at least ${formatRate(targetRate)} of trials`;
  const gain = formatRate(minGain ?? DEFAULT_MIN_GAIN);
  return `Lower ${metric} by ${gain} or more, and still pass ${formatRate(targetRate)} of trials`;
}

export function describeRules({ maxIterations, stagnationLimit, runs, quick }: OptimizationOptions): string {
  const test = quick
    ? `Each fix gets one batch of ${count(runs, "trial")}, and is kept if its raw figure is better`
    : `Old and new alternate, ${runs} at a time, and only a proven fix is kept`;
  const early = stagnationLimit < maxIterations ? `, or ${stagnationLimit} in a row without improvement` : "";
  return `At most ${maxIterations}${early}. ${test}.`;
}

export function describeHeldOut({ heldOut }: Pick<OptimizationSummary, "heldOut">): string | null {
  if (heldOut.length === 0) return null;
  const more = heldOut.length > LISTED_CASES ? ", …" : "";
  return `${count(heldOut.length, "case")} (${heldOut.slice(0, LISTED_CASES).join(", ")}${more}). No fixer sees them, and a fix is tested on them alone.`;
}

/** What the loop writes into the project, for its plan. */
export function describeWrites(options: OptimizationOptions): string {
  if (searchesModels(options))
    return "No file. Its result becomes the workflow's default only if you adopt it.";
  const { baselineOnly } = options;
  const files = baselineOnly
    ? "baseline.json and results.json"
    : "baseline.json, results.json, its reports and failure-catalog.md";
  const rest = baselineOnly ? "" : " Your other files change only if you adopt its fixes.";
  return `It replaces the workflow's baseline, and writes ${files} in .workflow-optimizer.${rest}`;
}

/** Commands and unpriced models report no cost, so nothing known is not nothing spent. */
export function formatKnownCost({ caps }: Pick<OptimizationDetail, "caps">): string {
  return formatUsd(caps.spentUsd > 0 ? caps.spentUsd : null);
}

export function roundTitle({ number, category }: RoundView): string {
  return category === null ? `Round ${number}` : `Round ${number}: ${category}`;
}

export type RoundResult = "under way" | "kept" | "no change" | "reverted" | "rejected";

export function roundResult({ verdict, kept, rejection, rejectedBy, branch }: RoundView): RoundResult {
  if (verdict === null) return "under way";
  if (kept) return "kept";
  if (branch === null) return "no change";
  return rejection === null && rejectedBy === null ? "reverted" : "rejected";
}
