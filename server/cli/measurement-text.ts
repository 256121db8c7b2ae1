import { ACCESS_DESCRIPTIONS } from "@/server/core/agents/access";
import type { RoadmapEntry } from "@/server/core/categories/roadmap";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import {
  changedCaseRows,
  comparisonRows,
  describeCriteria,
  describeGate,
  describePassK,
  describeRate,
  formatRate,
  formatTurns,
  hasOwnScore,
  sideBySideRows,
} from "@/server/core/measurements/measurement-text";
import type {
  Comparison,
  MeasurementDetail,
  MeasurementPlan,
  MeasurementSummary,
} from "@/server/core/measurements/measurement-view";
import { describeCommits } from "@/server/core/measurements/compared-commits";
import { describePinnedRef } from "@/server/core/runs/pinned-ref";
import { describeSetup } from "@/server/core/runs/run-place-text";
import { describeStatus } from "@/server/core/runs/run-status";
import { count, truncate } from "@/server/core/text/text";
import { paint, plain, type Style, table } from "./output";

const GROUPS_PER_CATEGORY = 5;
const LISTED_FILES = 10;
const VERDICT_STYLES = { improved: "green", regressed: "red", inconclusive: "yellow" } as const;

/** Rows of a name and a value, without those that have no value. */
export function facts(rows: Record<string, string | null | false>, warnings: string[] = []): string {
  const present = Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return table([...present, ...warnings.map((warning) => ["Warning", warning])], "  ");
}

export function paragraphs(...parts: (string | null | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function measurementText(measurement: MeasurementDetail): string {
  const { id, status, runs, plannedRuns, unverified, peers, reason } = measurement;
  const style: Style = status === "completed" ? "green" : status === "failed" ? "red" : "yellow";
  const heading = `${paint("bold", plain(measurement.workflow))} ${paint(style, describeStatus(status))}  ${id}`;
  const figures = runs > 0 && {
    Success: describeRate(measurement),
    Score:
      hasOwnScore(measurement) &&
      `${formatRate(measurement.avgScore)} of criteria held. See: muster grades ${id}`,
    "In a row": describePassK(measurement),
    Gate: describeGate(measurement),
    "Per trial": describeAverages(measurement),
  };
  const rows = facts({
    Model: measurement.variant,
    Judge: measurement.judgeModel,
    Trials: runs === plannedRuns ? null : `${runs} of ${plannedRuns}`,
    ...figures,
    Waiting: measurement.missingWorker,
    Page: measurement.url,
  });
  const [broken] = measurement.trials.filter(({ outcome }) => outcome === "unverified");
  const unclean = measurement.trials.filter(({ cleanupProblem }) => cleanupProblem !== null);
  return paragraphs(
    [heading, reason && plain(reason), rows].filter(Boolean).join("\n"),
    failuresText(measurement),
    broken !== undefined &&
      `${count(unverified, "trial")} could not be verified. ${plain(truncate(broken.reason ?? "", 500)).trim()}\nTo check again without rerunning: muster verify ${id}`,
    unclean[0] !== undefined &&
      `The Cleanup Command failed after ${count(unclean.length, "trial")}. ${plain(truncate(unclean[0].cleanupProblem ?? "", 500)).trim()}`,
    measurement.trials.some(({ artifacts }) => artifacts.length > 0) &&
      `To see what its trials left: muster artifacts ${id}`,
    measurement.isInLibrary
      ? peers[0]?.id === id && libraryText(peers)
      : peers.at(-1)?.id === id && runs > 0 && table(sideBySideRows(peers)),
  );
}

export function libraryText(members: MeasurementSummary[]): string {
  const rows = members.map((member) => [
    [member.workflow, member.variant && `(${member.variant})`].filter(Boolean).join(" "),
    describeStatus(member.status),
    member.runs === 0 ? "" : describeRate(member),
    member.runs === 0 ? "" : formatRate(member.avgScore),
    member.id,
  ]);
  const reasons = members
    .filter(({ status }) => status === "failed")
    .map(({ workflow, reason }) => plain(`${workflow}: ${reason ?? ""}`).trim());
  const stop = members.find(({ status }) => status === "stopped")?.reason;
  return paragraphs(
    table([["WORKFLOW", "STATUS", "SUCCESS", "SCORE", "ID"], ...rows]),
    reasons.join("\n"),
    stop ? plain(stop) : null,
  );
}

function describeAverages(measurement: MeasurementDetail): string {
  const { avgDurationMs, avgTurns, efficiency, avgCostUsd, costPerSuccessUsd } = measurement;
  return [
    `duration ${formatDuration(avgDurationMs)}`,
    `turns ${formatTurns(avgTurns)}`,
    `efficiency ${formatRate(efficiency)}`,
    `cost ${formatUsd(avgCostUsd)}${costPerSuccessUsd === null ? "" : ` (${formatUsd(costPerSuccessUsd)} per success)`}`,
  ].join(", ");
}

/** Empty when no trial failed. */
export function failuresText({ id, roadmap, trials }: MeasurementDetail): string {
  const opinions = new Set(trials.flatMap(({ index, decidedBy }) => (decidedBy === "model" ? index : [])));
  const unsure = trials.filter(({ isUnsure }) => isUnsure).length;
  return paragraphs(
    roadmapText(
      roadmap,
      ({ index }) => `trial ${index}${opinions.has(index) ? " in a model's opinion" : ""}`,
    ),
    unsure > 0 &&
      `The rules are unsure of ${count(unsure, "failure")}. For a model's opinion: muster categorize ${id} --ask-model`,
  );
}

export function roadmapText<Failure extends { evidence: string }>(
  roadmap: RoadmapEntry<Failure>[],
  nameOf: (failure: Failure) => string,
): string {
  const entries = roadmap.map(({ category, count: failed, strategy, groups }) => {
    const rows = groups.slice(0, GROUPS_PER_CATEGORY).map(({ failures }) => {
      const names = truncate(failures.slice(0, 20).map(nameOf).join(", "), 60);
      return [`${failures.length}×`, `${failures[0]?.evidence ?? ""} (${names})`];
    });
    const more = groups.length - rows.length;
    return [
      `${paint("bold", category)}, ${count(failed, "failure")}. ${strategy}`,
      table(more > 0 ? [...rows, ["", `and ${count(more, "other kind")}`]] : rows, "  "),
    ].join("\n");
  });
  return entries.join("\n");
}

export function measurementPlanText(workflow: string, plan: MeasurementPlan): string {
  const { agents, variants, estimatedCostUsd, maxCostUsd, runs, mostTrials, library } = plan;
  const setup = describeSetup(plan.worktreeSetup);
  const isFixed = mostTrials === runs * Math.max(1, variants.length, library.length);
  const pace = [
    isFixed ? count(mostTrials, "trial") : `up to ${count(mostTrials, "trial")}, until there is a verdict`,
    plan.parallel === 1 ? "one at a time" : `${plan.parallel} at once`,
    plan.spacingMs > 0 && `${formatDuration(plan.spacingMs)} apart`,
    plan.fixtures > 0 && `over ${count(plan.fixtures, "fixture")}`,
  ];
  const ofLibrary = library.flatMap((member) =>
    member.steps.map((step) => ({ ...step, title: `${member.workflow}: ${step.title}` })),
  );
  const steps = new Set(
    [...plan.steps, ...ofLibrary].map(
      ({ title, kind, text }) => `${plain(title)} (${kind}):\n${plain(text).replace(/^/gm, "  ")}`,
    ),
  );
  const rows = {
    Compares: plan.commits ? describeCommits(plan.commits) : null,
    Args: plan.args !== undefined && truncate(JSON.stringify(plan.args), 300),
    Criteria: describeCriteria(plan),
    Models: variants.length > 0 ? variants.join("; ") : (agents?.model ?? null),
    Judge: plan.judgeModel,
    Phases: agents?.phases.map(({ title, models }) => `${title} on ${models.join(", ")}`).join("; ") ?? null,
    Runtime: agents !== null && variants.length === 0 && plan.runtime !== "builtin" && plan.runtime,
    Agents: agents !== null && agents.perTrial > 0 && `${agents.perTrial} per trial in a dry run`,
    Access: agents && `${agents.access}. ${ACCESS_DESCRIPTIONS[agents.access]}`,
    Worktrees: setup && `each new one ${setup}`,
    Timeout: formatDuration(plan.timeoutMs),
    Gate: plan.minRate !== null && `${formatRate(plan.minRate)} of trials must pass`,
    Cost: `${estimatedCostUsd === null ? "no history" : `about ${formatUsd(estimatedCostUsd)}`}, ${maxCostUsd === null ? "no cap" : `capped at ${formatUsd(maxCostUsd)}`}`,
  };
  return `${paragraphs(
    `${paint("bold", library.length > 0 ? count(library.length, "measurement") : plain(workflow), process.stderr)}: ${pace.filter(Boolean).join(", ")}`,
    [...steps].join("\n"),
    plain(truncate(plan.commits?.diff ?? "", 4000)).trimEnd(),
    facts(rows, [...plan.warnings, ...(plan.blocker ? [plan.blocker] : [])]),
  )}\n`;
}

export function comparisonText(comparison: Comparison): string {
  const { before, after, verdict, changedFiles, diff, warnings } = comparison;
  const more = changedFiles.length > LISTED_FILES ? " and others" : "";
  const cases = changedCaseRows(comparison.cases);
  const canSettle =
    verdict === "inconclusive" && comparison.cannotSettle === null && after.rivalId !== before.id;
  const named = ({ id, variant, ref }: typeof before): string =>
    `${ref ? `${describePinnedRef(ref)}, ` : ""}${id}${variant === null ? "" : ` (${variant})`}`;
  return paragraphs(
    paint(VERDICT_STYLES[verdict], comparison.summary),
    table([["", "BEFORE", "AFTER", "CHANGE"], ...comparisonRows(comparison)], "  "),
    cases.length > 0 && table([["CASE", "BEFORE", "AFTER", "CHANGE"], ...cases], "  "),
    facts(
      {
        Before: named(before),
        After: named(after),
        Changed: changedFiles.slice(0, LISTED_FILES).join(", ") + more,
      },
      warnings,
    ),
    diff && plain(truncate(diff, 4000)).trimEnd(),
    canSettle &&
      before.id !== after.id &&
      `To settle it with fresh trials of both: muster compare ${before.id} ${after.id} --settle`,
  );
}
