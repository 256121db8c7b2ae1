import { describeRate } from "@/server/core/measurements/measurement-text";
import {
  describeAim,
  describeHeldOut,
  describeRules,
  describeStanding,
  describeWrites,
  formatKnownCost,
  roundTitle,
  OUTCOME_CLAIMS,
  roundResult,
  UNPROVEN,
} from "@/server/core/optimizations/optimization-text";
import type {
  OptimizationDetail,
  OptimizationPlan,
  RoundView,
} from "@/server/core/optimizations/optimization-view";
import { truncate } from "@/server/core/text/text";
import { facts, measurementPlanText, paragraphs } from "./measurement-text";
import { paint, plain, table } from "./output";
import { formatUsd } from "@/server/core/text/format";
import {
  describeFindings,
  describePoint,
  describePricedModel,
  describeSpace,
} from "@/server/core/tuning/search-text";
import { isNotable, type SearchView } from "@/server/core/tuning/search-view";

export function optimizationText(view: OptimizationDetail): string {
  const { id, outcome, reason, baseline, latest, branch, rounds } = view;
  const style = view.status === "failed" ? "red" : outcome === "target-confirmed" ? "green" : "yellow";
  const heading = `${paint("bold", plain(view.workflow))} ${paint(style, describeStanding(view))}  ${id}`;
  const rows = facts({
    Aim: describeAim(view.options),
    "Held out": describeHeldOut(view),
    Now: view.activity,
    Baseline: baseline.runs > 0 && describeRate(baseline),
    Latest: latest && describeRate(latest),
    Trials: `${view.trials} of at most ${view.mostTrials}`,
    Cost: formatKnownCost(view),
    Branch: branch,
    Adopted: view.adoptedBy && `by ${view.adoptedBy}`,
    Waiting: view.missingWorker,
    Page: view.url,
  });
  const claims = [reason && plain(reason), outcome && OUTCOME_CLAIMS[outcome], view.unproven && UNPROVEN];
  return paragraphs(
    [heading, ...claims, rows].filter(Boolean).join("\n"),
    describeFindings(view).map(plain).join("\n"),
    view.search !== null && frontierText(view.search),
    view.phaseModels !== null &&
      view.endedAt !== null &&
      (view.isDefault
        ? `They are the workflow's default models. To drop them: muster reject ${id}`
        : `To make them the workflow's default models: muster adopt ${id}`),
    [...view.remedies.map(({ text }) => text), ...rounds.map(roundText)].join("\n"),
    branch !== null &&
      view.endedAt !== null &&
      view.adoptedAt === null &&
      `To apply the kept fixes to your files: muster adopt ${id}\nTo leave one out first: muster reject ${id} <round>`,
  );
}

/** Its page has every combination. */
function frontierText({ phases, points }: SearchView): string {
  const rows = points
    .filter(isNotable)
    .map((point) => [
      ...phases.map((phase) => point.phaseModels?.[phase] ?? "as it is"),
      formatUsd(point.costUsd),
      `${point.passed} of ${point.runs}`,
      describePoint(point),
    ]);
  return rows.length === 0 ? "" : table([[...phases, "COST", "PASSED", ""], ...rows]);
}

export function roundText(round: RoundView): string {
  const { reason, fix, kept, branch, caution } = round;
  const head = `${roundTitle(round)}, ${roundResult(round)}. ${plain(reason ?? "")}`;
  const rows = facts({
    Fix: branch !== null && fix && truncate(fix, 300),
    Caution: caution,
    Branch: !kept && branch,
  });
  return [head.trim(), rows].filter(Boolean).join("\n");
}

export function optimizationPlanText(
  { workflow, options, heldOut }: OptimizationDetail,
  plan: OptimizationPlan,
): string {
  const { fixer } = plan;
  const rows = facts({
    Aim: describeAim(options),
    Tries: plan.search && plan.search.models.map(describePricedModel).join("; "),
    Search: plan.search && describeSpace(plan.search),
    Rounds: fixer && describeRules(options),
    Fixer:
      fixer &&
      `${fixer.model ?? (plan.runtime === "builtin" ? "no model" : `${plan.runtime}'s default model`)}, with ${fixer.access} access in a worktree`,
    Estimate:
      fixer !== null &&
      plan.estimatedCostUsd !== null &&
      "for the trials only. The fixers' cost comes on top, within the same cap",
    ...Object.fromEntries(plan.commands.map(({ title, text }) => [title, text])),
    Writes: describeWrites(options),
    "Held out": describeHeldOut({ heldOut }),
    "May edit": fixer && options.mayEdit.join(", "),
    "Off limits": plan.protectedFiles.join(", "),
    Copied: plan.copiedFiles.join(", "),
  });
  return `${measurementPlanText(workflow, plan)}\n${rows}\n`;
}
