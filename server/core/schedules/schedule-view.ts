import { z } from "zod";
import { CATEGORIES } from "@/server/core/categories/category";
import { formatUsd } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { describeCounts } from "@/server/core/findings/finding";
import { describeTally } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { DRIFT_BASELINE_RUNS } from "@/server/core/statistics/drift";
import { rateOf, type Tally, tallySchema } from "@/server/core/statistics/rates";
import { count } from "@/server/core/text/text";
import { storedObject } from "@/server/core/stored";

/** What each firing of a schedule proposes. */
export const SCHEDULED_KINDS = ["measurement", "run"] as const;
export type ScheduledKind = (typeof SCHEDULED_KINDS)[number];

/** `asked`: its work was proposed, because the version needs approval. `failed`: it could not start. */
export type OccurrenceOutcome = "started" | "asked" | "skipped" | "failed";

export interface OccurrenceView {
  dueAt: string;
  outcome: OccurrenceOutcome;
  reason: string | null;
  /** Later due times that had also passed, and that it stands for. */
  missed: number;
  /** Who chose "Run now". */
  startedBy: string | null;
  measurement: MeasurementSummary | null;
  run: RunSummary | null;
}

const driftAlertSchema = storedObject({
  raisedAt: z.string(),
  /** The trials since the decline began. */
  recent: tallySchema,
  /** The category whose share of the trials grew most. */
  grew: storedObject({ category: z.enum(CATEGORIES), before: z.number(), after: z.number() }).nullable(),
});
export type DriftAlert = z.infer<typeof driftAlertSchema>;

export const driftViewSchema = storedObject({
  status: z.enum(["building", "steady", "alerting"]),
  baseline: tallySchema,
  alert: driftAlertSchema.nullable(),
});
export type DriftView = z.infer<typeof driftViewSchema>;

export interface ScheduleView {
  id: string;
  url: string;
  projectId: string;
  workflow: string;
  kind: ScheduledKind;
  cron: string;
  timezone: string;
  /** The cron expression in words. */
  description: string;
  status: "active" | "paused" | "overdue";
  /** The firing that no worker has claimed. */
  overdueSince: string | null;
  nextFirings: string[];
  /** The trials of a measurement, or 1 for a run. */
  runs: number;
  incremental: boolean;
  /** For each firing. */
  maxCostUsd: number | null;
  followsLatest: boolean;
  /** False when it has no file to read again, and so always runs the text that it was given. */
  watchesFile: boolean;
  /** The work whose approval lets it go on. */
  awaitingApproval: string | null;
  /** Why it gives no results at present. */
  problem: string | null;
  drift: DriftView;
  /** While it drifts, its latest measurement with a failed trial. */
  lastFailingId: string | null;
  lastResult: MeasurementSummary | null;
  lastRun: RunSummary | null;
  /** Its last run that ended, if that run found something new. */
  findingsRunId: string | null;
  lastOccurrence: OccurrenceView | null;
  createdBy: string;
  createdAt: string;
}

export function describeDrift({ status, baseline, alert }: DriftView): string {
  const share = (tally: Tally): string => `${formatRate(rateOf(tally))} (${tally.passes} of ${tally.runs})`;
  if (status === "building")
    return `Building its baseline: ${Math.min(baseline.runs, DRIFT_BASELINE_RUNS)} of ${DRIFT_BASELINE_RUNS} trials.`;
  if (!alert) return `No drift from its baseline of ${share(baseline)}.`;
  const { recent, grew } = alert;
  const against = baseline.runs === 0 ? "" : `, against ${share(baseline)} before`;
  const fall = `${recent.passes} of the last ${count(recent.runs, "trial")} passed${against}.`;
  if (!grew) return fall;
  if (baseline.runs === 0) return `${fall} The most frequent failure is ${grew.category}.`;
  return `${fall} ${grew.category} failures grew from ${formatRate(grew.before)} to ${formatRate(grew.after)} of trials.`;
}

/** What a person should know of an occurrence, besides its outcome. */
export function describeOccurrence({ reason, missed, startedBy }: OccurrenceView): string {
  const parts = [
    startedBy === null ? "" : `Run now, by ${startedBy}.`,
    missed === 0 ? "" : `One catch-up for ${count(missed + 1, "missed firing")}.`,
    reason,
  ];
  return parts.filter(Boolean).join(" ");
}

export const NO_WORKER =
  'No worker has fired it. It catches up once, as soon as "muster serve" or "muster worker" runs.';

export function describeFiring({ kind, runs, incremental, maxCostUsd }: ScheduleView): string {
  const run = incremental ? "An incremental run" : "A run";
  return `${kind === "run" ? run : count(runs, "trial")}, ${maxCostUsd === null ? "with no cost cap" : `capped at ${formatUsd(maxCostUsd)}`}`;
}

export function describeVersion({ followsLatest, watchesFile }: ScheduleView): string {
  if (followsLatest) return "Follows the latest";
  return watchesFile ? "A change needs approval" : "Always the text that it was given";
}

/** What a schedule with a `problem` is called. */
export function lapseTitle({ kind }: ScheduleView): string {
  return kind === "run" ? "Failing" : "Not measuring";
}

export function describeRunResult({ findings, agents }: RunSummary): string {
  return findings ? describeCounts(findings) : describeTally(agents);
}
