import { requireRole, requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { LOOK_EVERY } from "@/server/core/statistics/verdicts";
import { validate } from "@/server/core/validate";
import { resolveCommit } from "@/server/platform/git";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { directoryWith } from "@/server/projects/project-directory";
import { compareMeasurements, type Pair } from "./compare-measurements";
import { isJudged } from "./judge";
import { type MeasurementDraft, type PinnedSubject, readPinnedSubject } from "./pinned-subject";
import { createMeasurement, storeProposal } from "./propose-measurement";

export interface Settlement extends Pair {
  parallel?: number;
  spacingMs?: number;
  /** For both sides together. The default is the project's cap. */
  maxCostUsd?: number | null;
  approve?: boolean;
  sessionId?: string;
}

/**
 * Proposes fresh trials of both versions, in alternation, until the sequential rule has a verdict. It gives the
 * measurement of the new version, whose `rivalId` is that of the old.
 */
export async function settleComparison(ctx: Context, input: Settlement): Promise<MeasurementDetail> {
  requireRole(ctx.actor, "member", "settle a comparison");
  if (input.maxCostUsd !== undefined) requirePerson(ctx.actor, "member", "set a cost cap");
  const { beforeId, afterId } = input;
  const { cannotSettle } = await compareMeasurements(ctx, { beforeId, afterId });
  if (cannotSettle !== null) throw new MusterError("conflict", cannotSettle);
  const old = await draftAgain(ctx, await readPinnedSubject(ctx.db, beforeId), input);
  const after = await draftAgain(ctx, await readPinnedSubject(ctx.db, afterId), input);
  return proposeSettlement(ctx, [old, after], { ...input, settles: `${beforeId}:${afterId}` });
}

/** Proposes two sides under one approval, and gives the new one's measurement. */
export function proposeSettlement(
  ctx: Context,
  [old, after]: [MeasurementDraft, MeasurementDraft],
  { approve, sessionId, settles }: { approve?: boolean; sessionId?: string; settles?: string },
): Promise<MeasurementDetail> {
  // Fresh trials can have one judge, even where the two measurements had not.
  const judgeModel = isJudged(old.markdown) ? (after.settings.judgeModel ?? old.settings.judgeModel) : null;
  const before = { ...old, settings: { ...old.settings, judgeModel } };
  return storeProposal(ctx, [before, after], approve, async (tx) => {
    const id = newId("measurement");
    const rival = await createMeasurement(ctx, tx, before, { parentId: id });
    return createMeasurement(ctx, tx, after, { id, rivalId: rival.id, settles, sessionId });
  });
}

/** A fix usually lies in the code under test, so each side runs on the files that it was measured with. */
async function draftAgain(ctx: Context, side: PinnedSubject, input: Settlement): Promise<MeasurementDraft> {
  const { project, snapshot, settings } = side;
  const { parallel, spacingMs } = validate(trialOptionsSchema, {
    parallel: input.parallel ?? settings.parallel,
    spacingMs: input.spacingMs ?? settings.spacingMs,
  });
  if (snapshot !== null && !(await resolveCommit(await directoryWith(ctx, project, snapshot), snapshot))) {
    throw new MusterError(
      "not-found",
      `The files that ${side.id} was measured with are no longer in git. Measure that version again.`,
    );
  }
  const run = { ...settings.run, directory: null };
  return {
    ...side,
    plannedRuns: LOOK_EVERY,
    maxCostUsd: input.maxCostUsd === undefined ? project.settings.maxCostUsd : input.maxCostUsd,
    settings: {
      ...settings,
      run,
      parallel,
      spacingMs,
      minRate: null,
      mostRuns: undefined,
      atSnapshot: snapshot !== null,
    },
  };
}
