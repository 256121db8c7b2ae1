import type { MeasurementSummary, StopCause } from "@/server/core/measurements/measurement-view";
import {
  DETAILS_PER_PAGE,
  type SharedComparison,
  type SharedDetail,
  type SharedFigures,
  type SharedMeasurement,
} from "@/server/core/share-view";
import { compareMeasurements } from "@/server/measurements/compare-measurements";
import { measurementInputSchema, measurementSettings } from "@/server/measurements/find-measurement";
import { readMeasurement } from "@/server/measurements/read-measurement";
import { asSystem, type Platform } from "@/server/platform/platform";
import { excerptOfText } from "@/server/runs/excerpt";
import { fromStored } from "@/server/core/stored";
import { loadMasker } from "./load-masker";
import type { Masker } from "./mask";
import { type Reading, textsOf } from "./reading";
import { listArtifacts } from "@/server/measurements/artifacts";
import type { ArtifactFile } from "@/server/core/measurements/artifact-view";
import { BUDGET_REACHED } from "@/server/core/usage/budget-view";

const STOP_REASONS: Record<StopCause, string> = {
  person: "A person stopped it",
  "cost-cap": "It reached its cost cap",
  "daily-cap": "The project reached its daily cap",
  "monthly-cap": BUDGET_REACHED,
};

export async function readSharedMeasurement(
  platform: Platform,
  id: string,
  reading: Reading,
): Promise<SharedMeasurement> {
  const [measurement, mask] = await Promise.all([
    readMeasurement(platform, { id }),
    maskerOfMeasurement(platform, id),
  ]);
  return {
    kind: "measurement",
    ...toSharedFigures(measurement, mask),
    trials: measurement.trials.map(({ index, outcome, category, durationMs, turns, costUsd }) => ({
      ...{ index, outcome, category, durationMs, turns, costUsd },
    })),
    details: reading.hasDetails ? { page: await readTrialTexts(platform, id, reading.from, mask) } : null,
  };
}

export async function readSharedComparison(
  platform: Platform,
  pair: { beforeId: string; afterId: string },
  { hasDetails }: Reading,
): Promise<SharedComparison> {
  const [comparison, oldMask, newMask] = await Promise.all([
    compareMeasurements(asSystem(platform), pair),
    maskerOfMeasurement(platform, pair.beforeId),
    maskerOfMeasurement(platform, pair.afterId),
  ]);
  const mask = (text: string): string => newMask.text(oldMask.text(text));
  const { verdict, pValue, summary, successRate, avgTurns, avgDurationMs, avgCostUsd, efficiency } =
    comparison;
  const diff = hasDetails && comparison.diff ? oldMask.excerpt(excerptOfText(comparison.diff)).value : null;
  return {
    kind: "comparison",
    ...{ verdict, pValue, summary, successRate, avgTurns, avgDurationMs, avgCostUsd, efficiency },
    workflow: mask(comparison.after.workflow),
    categories: comparison.categories,
    warnings: comparison.warnings.map(mask),
    before: toSharedFigures(comparison.before, oldMask),
    after: toSharedFigures(comparison.after, newMask),
    details: hasDetails ? { diff: typeof diff === "string" ? newMask.text(diff) : null } : null,
  };
}

/** A trace or an archive can hold cookies that no mask would find, and a secret in a name would show in its link. */
export function isShareable({ name, kind }: Omit<ArtifactFile, "size">, mask: Masker): boolean {
  return kind !== "other" && mask.text(name) === name;
}

export async function maskerOfMeasurement(platform: Platform, id: string): Promise<Masker> {
  const row = await platform.db.measurement.findUniqueOrThrow({ where: { id } });
  const args = row.inputJson === null ? undefined : fromStored(measurementInputSchema, row.inputJson).args;
  return loadMasker(platform, { projectId: row.projectId, settings: measurementSettings(row).run, args });
}

function toSharedFigures(measurement: MeasurementSummary, mask: Masker): SharedFigures {
  const { status, plannedRuns, startedAt, endedAt, runs, passed, failed, unverified, ...rest } = measurement;
  const { successRate, interval, passK, categories, efficiency, avgScore, stoppedFor } = rest;
  const { avgTurns, avgDurationMs, medianDurationMs, avgCostUsd, costPerSuccessUsd } = rest;
  return {
    ...{ status, plannedRuns, startedAt, endedAt, runs, passed, failed, unverified },
    ...{ successRate, interval, passK, categories, efficiency, avgScore },
    ...{ avgTurns, avgDurationMs, medianDurationMs, avgCostUsd, costPerSuccessUsd },
    workflow: mask.text(measurement.workflow),
    model: measurement.model && mask.text(measurement.model),
    reason: stoppedFor ? STOP_REASONS[stoppedFor] : status === "failed" ? "It could not measure" : null,
  };
}

async function readTrialTexts(
  { db }: Platform,
  measurementId: string,
  from: number,
  mask: Masker,
): Promise<SharedDetail[]> {
  const trials = await db.trial.findMany({
    where: { measurementId, index: { gte: from, lt: from + DETAILS_PER_PAGE } },
    orderBy: { index: "asc" },
  });
  return trials.map(({ index, fixture, reason, output, artifactsJson }) => ({
    number: index,
    artifacts: listArtifacts({ artifactsJson }).filter((file) => isShareable(file, mask)),
    texts: textsOf(mask, { Fixture: fixture, Reason: reason, Output: output }),
  }));
}
