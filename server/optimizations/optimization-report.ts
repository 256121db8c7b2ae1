import { describeRate } from "@/server/core/measurements/measurement-text";
import {
  describeAim,
  describeStanding,
  formatKnownCost,
  roundTitle,
  OUTCOME_CLAIMS,
  roundResult,
  UNPROVEN,
} from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail, RoundView } from "@/server/core/optimizations/optimization-view";
import { count, truncate } from "@/server/core/text/text";
import { describeFindings } from "@/server/core/tuning/search-text";

const LISTED_ROUNDS = 10;

/** Markdown for a chat or a tool's answer. Its size is bounded, and what a fixer or a command wrote is quoted. */
export function optimizationReport(view: OptimizationDetail): string {
  const { id, outcome, reason, baseline, latest, branch, rounds, options } = view;
  const adopt = `A person adopts them on its page, or with "muster adopt ${id}". Until then they are not in the project's files.`;
  return [
    `The optimization of ${JSON.stringify(view.workflow)}: ${describeStanding(view)}.\n${count(view.trials, "trial")} of at most ${view.mostTrials}. Cost: ${formatKnownCost(view)}.`,
    `Its aim: ${describeAim(options).toLowerCase()}.`,
    reason ? `Reason: ${quote(reason, 2000)}` : view.activity,
    outcome && OUTCOME_CLAIMS[outcome],
    view.unproven && UNPROVEN,
    ...describeFindings(view).map((line) => truncate(line, 1000)),
    baseline.runs > 0 && `Baseline: ${describeRate(baseline)}.`,
    latest && `Latest: ${describeRate(latest)}.`,
    [...view.remedies.map(({ text }) => `- ${text}`), ...rounds.slice(-LISTED_ROUNDS).map(roundLine)].join(
      "\n",
    ),
    branch &&
      `The kept fixes are on the branch ${branch}. ${view.adoptedBy === null ? adopt : "They are adopted."}`,
    view.phaseModels &&
      (view.isDefault
        ? "They are the workflow's default models."
        : `A person makes them the workflow's default on its page, or with "muster adopt ${id}".`),
    `${id}: ${view.url}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function roundLine(round: RoundView): string {
  const { reason, fix, caution } = round;
  const head = `- ${roundTitle(round)}, ${roundResult(round)}.`;
  return [
    head,
    reason && quote(reason),
    caution && `Caution: ${quote(caution)}`,
    fix && `The fixer said: ${quote(fix)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function quote(text: string, maxLength = 300): string {
  return JSON.stringify(truncate(text, maxLength));
}
