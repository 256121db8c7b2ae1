/** Carries out what `nextSearchAction` asks. Until a batch is recorded as a step, all of it can be repeated. */
import { roundUsd } from "@/server/core/agents/usage";
import { errorMessage, isMusterError } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import {
  phaseModelsOf,
  type PhaseUsage,
  readSearchHistory,
  type SearchStep,
} from "@/server/core/tuning/search-history";
import { findProven, type SearchAction, type SearchOptions } from "@/server/core/tuning/search-rules";
import { describePhaseModels } from "@/server/core/tuning/search-text";
import type { ProvenModels } from "@/server/core/tuning/search-view";
import { tunedSubjectOf } from "@/server/measurements/pinned-subject";
import type { Rows } from "@/server/platform/database";
import type { Loop } from "./loop";
import { runPlanned } from "./run-batch";
import { searchSide } from "./search-sides";

type Batch = Extract<SearchAction, { type: "search" }>;

const ACTIVITIES = { baseline: "Measuring the present choice", screen: "Screening", proof: "Proving" };

export async function runSearchBatch(loop: Loop, options: SearchOptions, batch: Batch): Promise<void> {
  const { stage, combination, count } = batch;
  const history = readSearchHistory(options.search, loop.progress.searchSteps);
  const phaseModels = combination === null ? {} : phaseModelsOf(history, combination);
  const measurementId = await searchSide(loop, options, history, batch);
  await loop.say(`${ACTIVITIES[stage]} ${describePhaseModels(phaseModels)}`.trim());
  const before = loop.progress.counted[measurementId] ?? 0;
  let lost: { model: string; reason: string } | null = null;
  try {
    await runPlanned(loop, { [measurementId]: before + count });
  } catch (error) {
    if (!isMusterError(error) || error.code !== "unavailable") throw error;
    const out = await findUnreachable(loop, measurementId);
    // Any other model is a verifier's or a judge's, without which no trial can be decided.
    const isTried = stage === "baseline" || Object.values(phaseModels).includes(out?.model ?? "");
    if (!out || !isTried) throw error;
    lost = { model: out.model, reason: truncate(out.reason ?? errorMessage(error), 500) };
  }
  const trials = await loop.drive.platform.db.trial.findMany({
    where: { measurementId, index: { gt: before } },
  });
  const runs = trials.length;
  if (lost) return record(loop, options, { type: "unreachable", ...lost, runs });
  const withOutcome = (outcome: string): number => trials.filter((trial) => trial.outcome === outcome).length;
  const step = {
    ...{ type: "trials" as const, stage, combination, measurementId, runs },
    ...{ passes: withOutcome("passed"), unverified: withOutcome("unverified") },
    ...(await readSpending(loop, trials)),
  };
  await record(loop, options, step, { [measurementId]: before + count });
}

/** The result is stored with the step that proves it. */
async function record(loop: Loop, options: SearchOptions, step: SearchStep, counted = {}): Promise<void> {
  const searchSteps = [...loop.progress.searchSteps, step];
  const history = readSearchHistory(options.search, searchSteps);
  const [combination] = findProven(options, history) ?? [];
  const { input, text, settings } = loop.original;
  await loop.save({ searchSteps, counted: { ...loop.progress.counted, ...counted } }, async (tx) => {
    if (combination === undefined) return;
    const proven: ProvenModels = {
      phaseModels: phaseModelsOf(history, combination),
      runtime: settings.run.runtime,
      subject: { ...tunedSubjectOf(loop.original), path: (input.script ?? text).path },
      models: options.search.models,
    };
    await loop.update(tx, { provenJson: JSON.stringify(proven) });
  });
}

async function readSpending(
  loop: Loop,
  trials: Rows.Trial[],
): Promise<{ costUsd: number | null; usage: PhaseUsage[] }> {
  const groups = await loop.drive.platform.db.agentCall.groupBy({
    by: ["phase", "model", "runId"],
    where: { runId: { in: trials.flatMap(({ runId }) => runId ?? []) }, turns: { gt: 0 } },
    orderBy: [{ phase: "asc" }],
    _sum: { inputTokens: true, outputTokens: true, cacheReadTokens: true, cacheWriteTokens: true },
  });
  const usage: PhaseUsage[] = [];
  for (const { phase, model, _sum } of groups) {
    const tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
    const known = usage.find((entry) => entry.phase === phase && entry.model === (model ?? ""));
    const entry = known ?? { phase, model: model ?? "", trials: 0, tokens };
    if (!known) usage.push(entry);
    entry.trials++;
    for (const kind of Object.keys(tokens) as (keyof typeof tokens)[]) entry.tokens[kind] += _sum[kind] ?? 0;
  }
  // A task that failed before any model answered has no cost on record, and cost nothing.
  const isUnpriced = trials.some(({ costUsd, inputTokens }) => costUsd === null && Boolean(inputTokens));
  return {
    usage,
    costUsd: isUnpriced ? null : roundUsd(trials.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0)),
  };
}

/** A pause lets the other agents finish, so the one that never did had the model that is out. */
async function findUnreachable(
  loop: Loop,
  measurementId: string,
): Promise<{ model: string; reason: string | null } | null> {
  const { db } = loop.drive.platform;
  const pause = await db.runEvent.findFirst({
    where: { status: "paused", run: { parentId: measurementId } },
    orderBy: { createdAt: "desc" },
  });
  if (!pause) return null;
  const call = await db.agentCall.findFirst({
    where: { runId: pause.runId, model: { not: null }, status: { notIn: ["answered", "failed"] } },
    orderBy: { position: "asc" },
    select: { model: true },
  });
  return call?.model ? { model: call.model, reason: pause.reason } : null;
}
