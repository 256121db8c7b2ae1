import { z } from "zod";
import { roundUsd } from "@/server/core/agents/usage";
import { repairRoadmap } from "@/server/core/categories/roadmap";
import { fixtureTallies } from "@/server/core/measurements/cases";
import { agreementOf, gradesOf } from "@/server/core/measurements/grades";
import { strictTally } from "@/server/core/measurements/measurement-figures";
import {
  figuresSchema,
  type MeasurementDetail,
  type MeasurementSummary,
  type Roadmap,
  type StopCause,
  type TrialView,
} from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { rateOf } from "@/server/core/statistics/rates";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { workTopic } from "@/server/work/announce";
import { jobIdOf, peerIdsOf, roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import {
  findMeasurement,
  MEASUREMENT_BODY,
  type MeasurementRow,
  measurementSettings,
  ownEndingOf,
} from "./find-measurement";
import { artifactsOf } from "./artifacts";

const WATCH_INTERVAL_MS = 500;
const REST_PER_TRIAL_MS = 0.5;
const LONGEST_REST_MS = 3000;

export interface WorkflowKey {
  projectId: string;
  workflow: string;
}

export function toMeasurementSummary(row: MeasurementRow, baseUrl: string): MeasurementSummary {
  const { id, workflow, status, reason, plannedRuns, revision, projectId, versionId } = row;
  const { sessionId, scheduleId, parentId, rivalId, maxCostUsd, spentUsd } = row;
  const figures = fromStored(figuresSchema, row.figuresJson);
  const { run, ref = null, minRate, judgeModel, library, withoutSkill = false } = measurementSettings(row);
  const agents = row.variant === null ? null : run;
  const isMet = status === "completed" ? (rateOf(strictTally(figures)) ?? 0) >= (minRate ?? 0) : null;
  return {
    ...{ id, url: `${baseUrl}/measurements/${id}`, workflow, status, ...figures, reason },
    ...{ plannedRuns, revision, projectId, versionId, sessionId, scheduleId, parentId, rivalId },
    stoppedFor: row.stoppedFor as StopCause | null,
    peerIds: peerIdsOf(row),
    ...{ isInLibrary: library !== undefined, withoutSkill },
    variant: row.variant,
    runtime: agents?.runtime ?? null,
    model: agents?.model ?? null,
    judgeModel,
    commit: run?.checkout?.commit ?? null,
    ref,
    gate: minRate === null ? null : { minRate, isMet },
    caps: { maxCostUsd, spentUsd },
    baselineAt: row.baselineAt?.toISOString() ?? null,
    proposedBy: row.proposerName,
    decidedBy: row.deciderName,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

export async function summarizeMeasurements(
  platform: Platform,
  rows: Omit<Rows.Measurement, "inputJson">[],
): Promise<MeasurementSummary[]> {
  const baseUrl = await publicUrl(platform);
  return rows.map((row) => toMeasurementSummary(row as MeasurementRow, baseUrl));
}

function toTrialView(trial: Omit<Rows.Trial, "output" | "changesJson">): TrialView {
  const { index, fixture, task, verification, outcome, category, reason, evidence, detail, decidedBy } =
    trial;
  const { runId, verifyRunId, durationMs, turns, efficiency, inputTokens, outputTokens, costUsd } = trial;
  const { files, note } = artifactsOf(trial);
  return {
    ...{ index, fixture, task, verification, outcome, category, reason, evidence, detail, decidedBy },
    ...{ runId, verifyRunId, durationMs, turns, efficiency, inputTokens, outputTokens, costUsd },
    ...{ artifacts: files.map(({ name }) => name), artifactFiles: files, artifactsNote: note },
    ...{ cleanupRunId: trial.cleanupRunId, cleanupProblem: trial.cleanupProblem },
    correctedBy: trial.correctedByName,
    ...{
      score: trial.score,
      grades: gradesOf(trial),
      judgeRunId: trial.judgeRunId,
      isUnsure: trial.isUnsure,
    },
  } as TrialView;
}

export async function readTrials(tx: Tx, measurementId: string): Promise<TrialView[]> {
  const rows = await tx.trial.findMany({
    where: { measurementId },
    orderBy: { index: "asc" },
    omit: { output: true, changesJson: true },
  });
  return rows.map(toTrialView);
}

export async function readMeasurement(platform: Platform, input: { id: string }): Promise<MeasurementDetail> {
  return toMeasurementDetail(platform, await findMeasurement(platform.db, input.id));
}

export async function toMeasurementDetail(
  platform: Platform,
  row: MeasurementRow,
): Promise<MeasurementDetail> {
  const { db } = platform;
  const [baseUrl, trials, baseline, missingWorker, peers, jointSpentUsd] = await Promise.all([
    publicUrl(platform),
    readTrials(db, row.id),
    findBaselineRow(db, row),
    isLive(row.status) ? describeMissingWorker(platform, jobIdOf(row)) : null,
    readPeers(db, row),
    readJointSpend(db, row),
  ]);
  return {
    ...toMeasurementSummary(row, baseUrl),
    trials,
    fixtures: fixtureTallies(trials),
    agreement: await readAgreement(db, row, trials),
    roadmap: roadmapOf(trials),
    peers: peers.map((peer) => toMeasurementSummary(peer, baseUrl)),
    baselineId: baseline?.id ?? null,
    jointSpentUsd,
    setupRunId: row.setupRunId,
    missingWorker,
  };
}

async function readAgreement(
  tx: Tx,
  row: MeasurementRow,
  trials: TrialView[],
): Promise<MeasurementDetail["agreement"]> {
  const grades = trials.flatMap((trial) => trial.grades);
  if (!grades.some(({ by }) => by === "judge")) return null;
  const { judgeModel } = measurementSettings(row);
  const reviewed = await tx.trial.findMany({
    where: { isReviewed: true, measurement: { projectId: row.projectId, workflow: row.workflow } },
    select: { gradesJson: true, measurement: { select: { settingsJson: true } } },
  });
  const alike = reviewed.filter(
    ({ measurement }) => measurementSettings(measurement).judgeModel === judgeModel,
  );
  return { own: agreementOf(grades), overall: agreementOf(alike.flatMap(gradesOf)) };
}

async function readJointSpend(tx: Tx, row: MeasurementRow): Promise<number | null> {
  const role = roleOf(row);
  const ids = role.name === "rival" ? [row.id, role.settlementId] : sidesOf(row);
  if (ids.length === 1) return null;
  const { _sum } = await tx.measurement.aggregate({ where: { id: { in: ids } }, _sum: { spentUsd: true } });
  return roundUsd(_sum.spentUsd ?? 0);
}

/** They share one status, in which the caller's row may be ahead of the database. A library's end apart. */
export async function readPeers(tx: Tx, row: MeasurementRow): Promise<MeasurementRow[]> {
  const ids = peerIdsOf(row);
  if (ids.length === 0) return [];
  const peers = await tx.measurement.findMany({ where: { id: { in: ids } }, omit: MEASUREMENT_BODY });
  return peers
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map((peer) => {
      const { status, reason = null, stoppedFor = null } = ownEndingOf(peer) ?? row;
      return { ...peer, status, reason, stoppedFor, endedAt: row.endedAt };
    });
}

/** The measurement now, and again whenever it changes. */
export async function* watchMeasurement(
  ctx: Context,
  input: { id: string },
  signal?: AbortSignal,
): AsyncGenerator<MeasurementDetail> {
  let seen = "";
  while (!signal?.aborted) {
    const nextLook = ctx.signals.wait(workTopic(input.id), WATCH_INTERVAL_MS, signal);
    const row = await findMeasurement(ctx.db, input.id);
    const where = { id: { in: sidesOf(row) } };
    const { _sum } = await ctx.db.measurement.aggregate({ where, _sum: { revision: true } });
    const missingWorker = isLive(row.status) ? await describeMissingWorker(ctx, jobIdOf(row)) : null;
    const state = JSON.stringify([_sum.revision, missingWorker]);
    if (state !== seen) {
      const detail = await readMeasurement(ctx, input);
      yield detail;
      // Each reading has every trial, so a long measurement is read less often.
      await ctx.signals.wait("", Math.min(detail.trials.length * REST_PER_TRIAL_MS, LONGEST_REST_MS), signal);
    }
    seen = state;
    await nextLook;
  }
}

export function roadmapOf(trials: TrialView[]): Roadmap {
  return repairRoadmap(
    trials.flatMap(({ index, runId, category, evidence, detail, outcome }) =>
      category && outcome ? [{ index, runId, category, evidence: evidence ?? "", detail }] : [],
    ),
  );
}

/** The failed trials, each with the start and end of its output. */
export async function readFailures(
  { db }: Platform,
  input: { id: string },
): Promise<(TrialView & { output: string | null })[]> {
  const { id } = await findMeasurement(db, input.id);
  const trials = await db.trial.findMany({
    where: { measurementId: id, outcome: "failed" },
    orderBy: { index: "asc" },
  });
  return trials.map((trial) => ({ ...toTrialView(trial), output: trial.output }));
}

export async function findBaselineRow(
  tx: Tx,
  { projectId, workflow }: WorkflowKey,
): Promise<MeasurementRow | null> {
  return (await tx.measurement.findFirst({
    where: { projectId, workflow, baselineAt: { not: null } },
    orderBy: [{ baselineAt: "desc" }, { createdAt: "desc" }],
    omit: MEASUREMENT_BODY,
  })) as MeasurementRow | null;
}

export const measurementFilterSchema = z.object({
  projectId: z.string().max(200),
  workflow: z.string().max(500).optional(),
  scheduleId: z.string().max(200).optional(),
  sessionId: z.string().max(200).optional(),
  status: z.string().max(50).optional(),
  limit: z.int().min(1).max(200).default(50),
  /** The `nextCursor` of the page before. */
  cursor: z.string().max(200).nullish(),
});

/** Newest first, without those that are a part of something else, except an optimization's ranked baseline. */
export async function listMeasurements(
  ctx: Context,
  { limit, cursor, ...filter }: Partial<z.infer<typeof measurementFilterSchema>> & { limit: number },
): Promise<{ measurements: MeasurementSummary[]; nextCursor: string | null }> {
  const rows = await ctx.db.measurement.findMany({
    where: { ...filter, OR: [{ parentId: null }, { recency: { not: null } }] },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    cursor: cursor ? { id: cursor } : undefined,
    omit: MEASUREMENT_BODY,
    take: limit + 1,
  });
  const measurements = await summarizeMeasurements(ctx, rows.slice(0, limit));
  return { measurements, nextCursor: rows[limit]?.id ?? null };
}
