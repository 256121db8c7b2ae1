import type { RoadmapEntry } from "@/server/core/categories/roadmap";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import {
  describeGate,
  describePassK,
  describeRate,
  formatRate,
  formatTurns,
  hasOwnScore,
} from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { describeStatus, hasEnded } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { markAsData, oneLine } from "@/server/runs/run-report";
import type { MeasurementRow } from "./find-measurement";
import { readPeers, readTrials, roadmapOf, toMeasurementSummary } from "./read-measurement";

const GROUPS_PER_CATEGORY = 3;

type Reported = MeasurementSummary & Pick<MeasurementDetail, "roadmap" | "peers">;

/** It uses only `tx`, so it can run in the transaction that ends the measurement. Its link has no host. */
export async function writeMeasurementReport(tx: Tx, row: MeasurementRow): Promise<string> {
  const peers = row.startedAt === null ? [] : await readPeers(tx, row);
  return measurementReport({
    ...toMeasurementSummary(row, ""),
    roadmap: roadmapOf(await readTrials(tx, row.id)),
    peers: peers.map((peer) => toMeasurementSummary(peer, "")),
  });
}

/** Markdown for a chat or a tool's answer. Its size is bounded, whatever the number of trials. */
export function measurementReport(measurement: Reported): string {
  const { workflow, variant, status, reason, runs, plannedRuns, peers } = measurement;
  if (measurement.isInLibrary) return libraryReport(measurement);
  const subject = JSON.stringify(oneLine(workflow)) + (variant === null ? "" : ` with ${oneLine(variant)}`);
  const tally =
    runs === 0 ? "" : `, with ${runs} of ${count(plannedRuns, "trial")}: ${describeRate(measurement)}`;
  const gate = describeGate(measurement);
  return [
    `The measurement of ${subject} is ${describeStatus(status)}${tally}.`,
    reason && markAsData("Reason", reason),
    runs > 0 && [describePassK(measurement), describeAverages(measurement)].filter(Boolean).join(". "),
    hasOwnScore(measurement) && `On average, ${formatRate(measurement.avgScore)} of a trial's criteria held.`,
    gate && `Gate: ${gate}.`,
    ...describeRoadmap(measurement.roadmap),
    peers.length > 0 &&
      ["Measured together:", ...peers.map((peer) => `- ${describeStanding(peer)}`)].join("\n"),
    `Measurement ${measurement.id}: ${measurement.url}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function libraryReport({ id, url, status, peers }: Reported): string {
  const lines = peers.map((peer) => {
    const ending =
      peer.status === "completed" ? "" : `, ${describeStatus(peer.status)}. ${oneLine(peer.reason ?? "")}`;
    return `${JSON.stringify(oneLine(peer.workflow))}, ${describeStanding(peer)}${ending}`;
  });
  return [
    hasEnded(status) && peers.length > 0
      ? "The measurement of all workflows has ended."
      : `The measurement of all workflows is ${describeStatus(status)}.`,
    lines.length > 0 && markAsData("Workflows", lines.join("\n")),
    `Measurement ${id}: ${url}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describeAverages({ avgDurationMs, avgTurns, avgCostUsd }: MeasurementSummary): string {
  return `Per trial: duration ${formatDuration(avgDurationMs)}, turns ${formatTurns(avgTurns)}, cost ${formatUsd(avgCostUsd)}.`;
}

/** One line that sets a measurement beside others. */
export function describeStanding(measurement: MeasurementSummary): string {
  const { id, variant, costPerSuccessUsd } = measurement;
  const name = variant === null ? id : `${id} with ${oneLine(variant)}`;
  return `${name}: ${describeRate(measurement)}, cost per success ${formatUsd(costPerSuccessUsd)}`;
}

/** What to repair first, with the commonest evidence of each category. */
export function describeRoadmap(roadmap: RoadmapEntry<{ evidence: string }>[]): string[] {
  return roadmap.map(({ category, count: failed, strategy, groups }) => {
    const evidence = groups
      .slice(0, GROUPS_PER_CATEGORY)
      .map(({ failures }) => `${failures.length}× ${oneLine(failures[0]?.evidence ?? "")}`);
    return `${category}, ${count(failed, "failure")}. ${strategy}\n\n${markAsData("Evidence", evidence.join("\n"))}`;
  });
}
