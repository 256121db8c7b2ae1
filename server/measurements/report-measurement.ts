import { CATEGORY_GUIDES } from "@/server/core/categories/category";
import { formatDuration, formatUsd } from "@/server/core/format";
import { describePassK, describeRate, formatTurns } from "@/server/core/measurement-text";
import type { MeasurementDetail } from "@/server/core/measurement-view";
import { describeStatus } from "@/server/core/run-status";
import { count } from "@/server/core/text";
import type { Tx } from "@/server/platform/database";
import { deliverReport } from "@/server/sessions/deliver-report";

const GROUPS_PER_CATEGORY = 3;

/** Tells the session that asked for a measurement how it ended. */
export async function reportMeasurement(tx: Tx, measurement: MeasurementDetail): Promise<void> {
  const { id, sessionId, stoppedFor } = measurement;
  if (sessionId === null) return;
  const text = measurementReport(measurement);
  await deliverReport(tx, { sessionId, subjectId: id, attempt: 1, text, wakes: stoppedFor !== "person" });
}

/** Markdown for a chat or a tool's answer. Its size is bounded, whatever the number of trials. */
export function measurementReport(measurement: MeasurementDetail): string {
  const { workflow, status, runs, plannedRuns, avgDurationMs, avgTurns, avgCostUsd } = measurement;
  const failures = measurement.roadmap.flatMap(({ category, count: failed, groups }) => [
    `- ${category}, ${count(failed, "trial")}. ${CATEGORY_GUIDES[category].strategy}`,
    ...groups
      .slice(0, GROUPS_PER_CATEGORY)
      .map(({ failures }) => `  - ${failures.length}× ${JSON.stringify(failures[0]?.evidence)}`),
  ]);
  return [
    `The measurement of ${workflow} is ${describeStatus(status)}, with ${runs} of ${count(plannedRuns, "trial")}: ${describeRate(measurement)}.`,
    measurement.reason,
    describePassK(measurement),
    `Per trial: duration ${formatDuration(avgDurationMs)}, turns ${formatTurns(avgTurns)}, cost ${formatUsd(avgCostUsd)}.`,
    failures.join("\n"),
    `${measurement.id}: ${measurement.url}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
