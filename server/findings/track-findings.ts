import fs from "node:fs/promises";
import type { FindingCounts, Reported } from "@/server/core/findings/finding";
import { matchFindings, traitsSchema } from "@/server/core/findings/match-findings";
import { listOf, readFindings } from "@/server/core/findings/read-findings";
import { fromStored, opaqueFromStored } from "@/server/core/stored";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import type { Tx } from "@/server/platform/database";
import { tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import type { FileScope } from "@/server/projects/files/workspace-paths";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { findReporters } from "./find-reporters";
import { findGoneFiles, readCode } from "./read-code";
import { findSeries, type Series } from "./series";
import { FindingIds, readTracked, type Tracked } from "./stored-findings";

export interface Tracking extends Series {
  current: Tracked[];
  /** The previous run's findings that this one lacks, without the dismissed ones. */
  missing: Tracked[];
  newCount: number;
  skipped: number;
  folder: string;
  codeJson: string;
}

/**
 * Compares the findings in a result with the previous run's. Call it while `directory` still holds the files that
 * the agents saw. Null when the result is no list of findings.
 */
export async function trackFindings(
  platform: Platform,
  run: RunRow,
  { resultJson, directory }: { resultJson: string; directory: string },
): Promise<Tracking | null> {
  const { db } = platform;
  const list = run.parentId === null ? listOf(opaqueFromStored(resultJson)) : null;
  if (!list) return null;
  const given = readFindings(list, [directory, await fs.realpath(directory).catch(() => directory)]);
  const { series, previousRunId } = await findSeries(db, run);
  const previous = previousRunId === null ? null : await readTracked(platform, previousRunId);
  if (list.length > 0 && given.length === 0 && !previous?.findings.length) return null;

  const scope = { platform, workspace: { directory, grants: settingsOf(run).grants } };
  const folder = given.length === 0 ? "" : ((await tryGit(directory, ["rev-parse", "--show-prefix"])) ?? "");
  const reported = folder === "" ? given : await withProjectPaths(scope, folder, given);
  const codeAt = await readCode(
    scope,
    reported,
    await knownSecrets(platform, await loadModelCatalog(platform)),
  );
  const reporterOf = await findReporters(db, run, reported);
  const found = reported.map((each) => ({ ...each, anchor: codeAt.get(each)?.anchor ?? null }));
  const earlier = previous?.findings.filter(({ state }) => state !== "fixed") ?? [];
  const goneFiles = await findGoneFiles(
    scope,
    earlier.map(({ file }) => file),
  );
  const continued = matchFindings(earlier, found, { goneFiles });
  const keptIds = new Set([...continued.values()].map(({ id }) => id));

  // A dismissed finding may come back after a run without it, or on another branch.
  const rows = await db.dismissal.findMany({ where: { projectId: run.projectId, workflow: run.workflow } });
  const dismissed = rows.map((row) => ({ ...fromStored(traitsSchema, row.traitsJson), id: row.findingId }));
  const returned = matchFindings(
    dismissed.filter(({ id }) => !keptIds.has(id)),
    found.filter((each) => !continued.has(each)),
    { needsSameCode: true },
  );
  const dismissedIds = new Set(dismissed.map(({ id }) => id));

  const ids = new FindingIds([...earlier, ...dismissed].map(({ id }) => id));
  const current = found.map((each): Tracked => {
    const id = (continued.get(each) ?? returned.get(each))?.id ?? ids.next(each);
    return { ...each, id, state: continued.has(each) ? "open" : "new", agent: reporterOf(each) };
  });
  const code = reported.flatMap((each, index) => {
    const at = codeAt.get(each);
    return at ? [[current[index]?.id, at.code]] : [];
  });
  return {
    series,
    previousRunId: previous && previousRunId,
    current,
    missing: earlier.filter(({ id }) => !keptIds.has(id) && !dismissedIds.has(id)),
    newCount: found.length - continued.size - returned.size,
    skipped: list.length - reported.length,
    folder,
    codeJson: JSON.stringify(Object.fromEntries(code)),
  };
}

/** A model that has read git's output names files from the repository's root. */
async function withProjectPaths(scope: FileScope, folder: string, findings: Reported[]): Promise<Reported[]> {
  const doubtful = findings
    .map(({ file }) => file)
    .filter((file) => file !== folder && file.startsWith(folder));
  const gone = await findGoneFiles(scope, doubtful);
  return findings.map((each) =>
    gone.has(each.file) ? { ...each, file: each.file.slice(folder.length) } : each,
  );
}

/** Call it in the transaction that stores the result. A run whose agents failed calls nothing fixed. */
export async function storeFindings(
  tx: Tx,
  run: Pick<RunRow, "id" | "agentsFailed">,
  tracking: Tracking,
): Promise<FindingCounts> {
  const { series, previousRunId, current, skipped, folder, codeJson } = tracking;
  const missing = run.agentsFailed > 0 ? [] : tracking.missing;
  const fixed = missing.map((each): Tracked => ({ ...each, state: "fixed", agent: null }));
  const listJson = JSON.stringify({ findings: [...current, ...fixed], skipped, folder });
  await tx.runFindings.createMany({ data: { runId: run.id, series, previousRunId, listJson, codeJson } });
  return { total: current.length, new: tracking.newCount, fixed: fixed.length };
}
