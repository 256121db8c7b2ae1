import { isDeepStrictEqual } from "node:util";
import { CATEGORIES } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { gradesOf } from "@/server/core/measurements/grades";
import { changeOf, verifiedTally } from "@/server/core/measurements/measurement-figures";
import { formatPValue } from "@/server/core/measurements/measurement-text";
import {
  type Change,
  type Comparison,
  type Figures,
  figuresSchema,
} from "@/server/core/measurements/measurement-view";
import { describeStatus } from "@/server/core/runs/run-status";
import { newcombeInterval } from "@/server/core/statistics/rates";
import { fixedVerdict, type Judgment } from "@/server/core/statistics/verdicts";
import { count } from "@/server/core/text/text";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { projectDirectory } from "@/server/projects/project-directory";
import { diffTexts } from "@/server/runs/read-plan";
import { changedYardsticks } from "@/server/definitions/workflow-md/markdown-workflow";
import { roleOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import { findLatestCompleted, loadBaseline } from "./baselines";
import { compareCases } from "./compare-cases";
import { comparePhases } from "./compare-phases";
import { findMeasurement, MEASUREMENT_BODY, type MeasurementRow } from "./find-measurement";
import { isJudged } from "./judge";
import { IMPORTED, type PinnedSubject, readPinnedSubject } from "./pinned-subject";
import { toMeasurementSummary, type WorkflowKey } from "./read-measurement";
import { filesChangedBetween } from "./snapshots";
import { taskCallsModel } from "./trial-runs";

const LISTED_FILES = 100;

export interface Pair {
  beforeId: string;
  afterId: string;
}

type Differences = Pick<Comparison, "diff" | "changedFiles" | "phases" | "warnings" | "cannotSettle">;

/** Two measurements, or a workflow's baseline and its latest. */
export async function compareMeasurements(ctx: Context, input: Pair | WorkflowKey): Promise<Comparison> {
  const { beforeId, afterId } = "beforeId" in input ? input : await defaultPair(ctx, input);
  const [old, fresh, baseUrl, settlement] = await Promise.all([
    findMeasurement(ctx.db, beforeId),
    findMeasurement(ctx.db, afterId),
    publicUrl(ctx),
    ctx.db.measurement.findFirst({
      where: { settles: `${beforeId}:${afterId}`, status: { not: "declined" } },
      orderBy: { createdAt: "desc" },
      omit: MEASUREMENT_BODY,
    }),
  ]);
  const [before, after] = [toMeasurementSummary(old, baseUrl), toMeasurementSummary(fresh, baseUrl)];
  const unstarted = [old, fresh].find(({ startedAt }) => startedAt === null);
  if (unstarted)
    throw new MusterError(
      "conflict",
      `${unstarted.id} is ${describeStatus(unstarted.status)}, so it has no trials.`,
    );
  const { warnings, ...differences } = await readDifferences(ctx, old, fresh);
  const compared = compareFigures(before, after);
  const { verdict, pValue, summary } = compared;
  const settled = await readSettledVerdict(ctx, { beforeId, afterId });
  return {
    ...compared,
    ...settled,
    unsettled: settled && { verdict, pValue, summary },
    ...{ before, after, ...differences },
    cases: await compareCases(ctx.db, beforeId, afterId),
    warnings: [...circumstances(old, fresh), ...warnings, ...(await warnOfOverruling(ctx, old, fresh))],
    settlement: settlement && toMeasurementSummary(settlement as MeasurementRow, baseUrl),
  };
}

export function compareFigures(
  before: Figures,
  after: Figures,
): Omit<Comparison, keyof Differences | "before" | "after" | "cases" | "settlement" | "unsettled"> {
  const tallies = [verifiedTally(before), verifiedTally(after)] as const;
  const judgment = fixedVerdict(...tallies);
  const change = (
    key: keyof Figures & (`avg${string}` | "costPerSuccessUsd" | "efficiency" | "successRate"),
  ): Change => changeOf(before[key], after[key]);
  return {
    ...judgment,
    summary: describeVerdict(judgment, before, after),
    successRate: { ...change("successRate"), interval: newcombeInterval(...tallies) },
    avgScore: change("avgScore"),
    avgTurns: change("avgTurns"),
    avgDurationMs: change("avgDurationMs"),
    avgCostUsd: change("avgCostUsd"),
    costPerSuccessUsd: change("costPerSuccessUsd"),
    efficiency: change("efficiency"),
    categories: CATEGORIES.flatMap((category) => {
      const [from, to] = [before.categories[category] ?? 0, after.categories[category] ?? 0];
      return from + to === 0 ? [] : [{ category, before: from, after: to, delta: to - from }];
    }),
  };
}

function describeVerdict({ verdict, pValue }: Judgment, before: Figures, after: Figures): string {
  const [from, to] = [before, after].map(({ passed, failed }) => `${passed} of ${passed + failed}`);
  const evidence = `${from ?? ""} passed before and ${to ?? ""} after (${formatPValue(pValue)})`;
  if (verdict === "inconclusive") return `Inconclusive: ${evidence}, which chance alone could explain.`;
  return `${verdict === "improved" ? "Improved" : "Regressed"}: ${evidence}.`;
}

async function defaultPair(ctx: Context, key: WorkflowKey): Promise<Pair> {
  const latest = await findLatestCompleted(ctx, key);
  const beforeId = (await loadBaseline(ctx, key)).id;
  // A settlement's trials belong beside its own old side, so the comparison that it settled is the one to give.
  const [settledId, afterId] = latest.settles?.split(":") ?? [];
  return { beforeId, afterId: settledId === beforeId && afterId ? afterId : latest.id };
}

/** The verdict of the latest settlement that ran to its end. */
async function readSettledVerdict({ db }: Context, pair: Pair): Promise<Comparison["unsettled"]> {
  const settlement = await db.measurement.findFirst({
    where: { settles: `${pair.beforeId}:${pair.afterId}`, status: "completed" },
    orderBy: { createdAt: "desc" },
    select: { rivalId: true, figuresJson: true },
  });
  if (!settlement?.rivalId) return null;
  const rival = await findMeasurement(db, settlement.rivalId);
  const { verdict, pValue, summary } = compareFigures(
    fromStored(figuresSchema, rival.figuresJson),
    fromStored(figuresSchema, settlement.figuresJson),
  );
  const origin =
    "That is from fresh trials of both versions. The other figures are those of the first two measurements.";
  return { verdict, pValue, summary: `${summary} ${origin}` };
}

function circumstances(before: MeasurementRow, after: MeasurementRow): string[] {
  const dayOf = ({ startedAt }: MeasurementRow): string => startedAt?.toISOString().slice(0, 10) ?? "";
  const warnings = Object.entries({ before, after }).flatMap(([side, { status, figuresJson }]) => {
    const { unverified } = fromStored(figuresSchema, figuresJson);
    return [
      status !== "completed" && `The measurement ${side} is ${describeStatus(status)}, and lacks trials.`,
      unverified > 0 && `The rate ${side} leaves out ${count(unverified, "unverified trial")}.`,
    ];
  });
  return [
    before.id === after.id && "Both sides are the same measurement. Measure again after your change.",
    before.workflow !== after.workflow && `The workflows differ: ${before.workflow} and ${after.workflow}.`,
    dayOf(before) !== dayOf(after) &&
      `The day differs (${dayOf(before)} and ${dayOf(after)}), and what a workflow depends on changes by the day.`,
    ...warnings,
  ].filter((warning) => warning !== false);
}

async function warnOfOverruling(
  { db }: Context,
  before: MeasurementRow,
  after: MeasurementRow,
): Promise<string[]> {
  const warnings = Object.entries({ before, after }).map(async ([side, { id }]) => {
    const where = { measurementId: id, isReviewed: true };
    const trials = await db.trial.findMany({ where, select: { gradesJson: true } });
    const { length } = trials
      .flatMap(gradesOf)
      .filter(({ holds, review }) => review && review.holds !== holds);
    return length === 0
      ? []
      : `The rate ${side} has ${count(length, "verdict")} that a person gave in the judge's place.`;
  });
  return (await Promise.all(warnings)).flat();
}

async function readDifferences(
  ctx: Context,
  old: MeasurementRow,
  fresh: MeasurementRow,
): Promise<Differences> {
  if ([old, fresh].some((side) => roleOf(side).name === "imported")) {
    const warnings = ["One side was imported, so its version, args, model and commit are not known."];
    return { diff: null, changedFiles: [], phases: [], warnings, cannotSettle: IMPORTED };
  }
  const [before, after] = await Promise.all([
    readPinnedSubject(ctx.db, old.id),
    readPinnedSubject(ctx.db, fresh.id),
  ]);
  const directory = await projectDirectory(ctx, after.project).catch(() => null);
  const changedFiles =
    directory && before.snapshot && after.snapshot
      ? await filesChangedBetween(directory, before.snapshot, after.snapshot)
      : [];
  const diff = diffOf(before, after);
  const settings = settingWarnings(before, after);
  const isSame = diff === "" && changedFiles.length === 0 && settings.length === 0;
  return {
    diff,
    changedFiles: changedFiles.slice(0, LISTED_FILES),
    phases: before.script && after.script ? await comparePhases(ctx.db, old.id, fresh.id) : [],
    warnings: settings,
    cannotSettle:
      old.projectId !== fresh.projectId
        ? "The two measurements belong to different projects."
        : isSame && !(before.snapshot && after.snapshot)
          ? "Without git, Muster cannot bring back the old files, so both sides would run the same thing. Commit the project, and measure again."
          : null,
  };
}

export function diffOf(before: PinnedSubject, after: PinnedSubject): string {
  const own = diffTexts(after.text.path ?? after.workflow, before.text.source, after.text.source);
  const [old, fresh] = [before.input.skill, after.input.skill];
  if (old && fresh) return own + diffTexts(fresh.path, `${old.instructions}\n`, `${fresh.instructions}\n`);
  if (!after.markdown || !before.script || !after.script) return own;
  return own + diffTexts(after.script.meta.name, before.script.source, after.script.source);
}

/** A verifier that has no model of its own runs on the subject's. */
function describeJudge({ markdown, settings }: PinnedSubject): string {
  return isJudged(markdown)
    ? (settings.judgeModel ?? settings.run.model ?? settings.run.runtime)
    : "no model";
}

export function settingWarnings(before: PinnedSubject, after: PinnedSubject): string[] {
  const [old, fresh] = [before.settings.run, after.settings.run];
  const callsModel = [before, after].some(
    (side) => taskCallsModel(side) || side.markdown?.setup?.kind === "agent",
  );
  const modelsOf = ({ model, phaseModels }: typeof old): string =>
    [model ?? "none", ...Object.entries(phaseModels).map((entry) => entry.join("="))].join(", ");
  const [from, to] = [old, fresh].map(({ checkout }) => checkout?.commit.slice(0, 10) ?? "none");
  const judges = [before, after].map(describeJudge);
  const yardsticks =
    before.markdown && after.markdown ? changedYardsticks(before.markdown, after.markdown) : [];
  return [
    !isDeepStrictEqual(before.input.args, after.input.args) && "The args differ.",
    callsModel &&
      modelsOf(old) !== modelsOf(fresh) &&
      `The model differs: ${modelsOf(old)} and ${modelsOf(fresh)}.`,
    callsModel &&
      old.runtime !== fresh.runtime &&
      `The runtime differs: ${old.runtime} and ${fresh.runtime}.`,
    judges[0] !== judges[1] &&
      `They were judged differently: the judge was ${judges.join(" and then ")}. Measure both with one --judge-model.`,
    from !== to &&
      !(before.settings.ref && after.settings.ref) &&
      `The commit differs: ${from ?? ""} and ${to ?? ""}.`,
    yardsticks.length > 0 && `What counts as success differs: the ${yardsticks.join(" and the ")} changed.`,
  ].filter((warning) => warning !== false);
}
