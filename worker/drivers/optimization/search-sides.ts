/** The measurements of a model search: one for each combination's screening, and another for its proof. */
import { phaseModelsOf, type SearchBatch, type SearchHistory } from "@/server/core/tuning/search-history";
import { type SearchOptions, statusOf } from "@/server/core/tuning/search-rules";
import { newId } from "@/server/platform/ids";
import type { Loop } from "./loop";
import { addSide, retire } from "./sides";

/** Each open measurement has a worktree. One that is ended and needed again starts anew, at the first fixture. */
const OPEN_SCREENINGS = 8;

/** The measurement for a batch. Those that will get no more trials are ended first. */
export async function searchSide(
  loop: Loop,
  options: SearchOptions,
  history: SearchHistory,
  { stage, combination }: Pick<SearchBatch, "stage" | "combination">,
): Promise<string> {
  const { row, original, progress } = loop;
  if (combination === null) return row.baselineId;
  const purpose = `search step ${progress.searchSteps.length + 1}`;
  const where = { parentId: row.id, status: "running" };
  const open = (await loop.drive.platform.db.measurement.findMany({ where, select: { id: true } })).map(
    ({ id }) => id,
  );
  const earlier = history.batches.findLast(
    (batch) => batch.combination === combination && batch.stage === stage,
  );
  const known = progress.started[purpose] ?? open.find((id) => id === earlier?.measurementId);
  const needed = [known, ...stillNeeded(options, history)];
  await retire(
    loop,
    open.filter((id) => !needed.includes(id)),
  );
  if (known) return known;

  const id = newId("measurement");
  const phaseModels = phaseModelsOf(history, combination);
  const run = {
    ...original.settings.run,
    phaseModels: { ...original.settings.run.phaseModels, ...phaseModels },
    tuning: { searchId: row.id, phaseModels, stale: null },
  };
  await loop.save({ started: { ...progress.started, [purpose]: id } }, (tx) =>
    addSide(loop, tx, id, { ...original, settings: { ...original.settings, run } }),
  );
  return id;
}

/** A proof keeps its measurement, so that its trials go through all the fixtures in turn. */
function stillNeeded(options: SearchOptions, history: SearchHistory): string[] {
  const idsOf = (status: string): string[] =>
    [...history.tried].flatMap(([combination, tried]) =>
      statusOf(options, history, combination, tried) === status ? tried.measurementId : [],
    );
  const screening = idsOf("screening");
  const latestFirst = new Set(
    history.batches.toReversed().flatMap((batch) => (batch.stage === "screen" ? batch.measurementId : [])),
  );
  return [
    ...idsOf("proving"),
    ...[...latestFirst].filter((id) => screening.includes(id)).slice(0, OPEN_SCREENINGS),
  ];
}
