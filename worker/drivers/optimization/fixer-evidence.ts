/** Chooses the trials that a fixer is shown. None is of a held-out case. */
import type { Category } from "@/server/core/categories/category";
import { repairRoadmap } from "@/server/core/categories/roadmap";
import { formatTurns } from "@/server/core/measurements/measurement-text";
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import { fromStored } from "@/server/core/stored";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { listArtifacts } from "@/server/measurements/artifacts";
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import type { Prisma, Rows } from "@/server/platform/database";
import type { RunSettings } from "@/server/runs/run-settings";
import type { Loop } from "./loop";
import { tellTrial } from "./trial-story";

const READ_TRIALS = 200;
const SHOWN_FAILURES = 5;
/** Fewer kinds of failure than this are filled up with other cases that failed alike. */
const FEWEST_FAILURES = 3;
const LISTED_CASES = 10;

const NONE_FAILED =
  "Only cases that you are not shown have failed. Look for what would go wrong on inputs that differ from those that you can see.";

const OPEN_ARTIFACTS = "You can read each artifact, screenshots too, by the path that is given for it.";

export interface Evidence {
  /** The most frequent failure, in a line. */
  pattern: string | null;
  opening: string | null;
  shown: { title: string; trial: Rows.Trial }[];
}

/** The ended trials of one version that a fixer may see. */
export function shownTrials({ row, options }: Loop, { snapshot }: PinnedSubject): Prisma.TrialWhereInput {
  return {
    measurement: { parentId: row.id, snapshot },
    outcome: { not: null },
    ...(options.heldOut.length > 0 && { fixture: { notIn: options.heldOut } }),
  };
}

export async function chooseEvidence(
  loop: Loop,
  current: PinnedSubject,
  category: Category | null,
): Promise<Evidence> {
  const read = (where: Prisma.TrialWhereInput): Promise<Rows.Trial[]> =>
    loop.drive.platform.db.trial.findMany({
      where: { ...shownTrials(loop, current), ...where },
      orderBy: { endedAt: "desc" },
      take: READ_TRIALS,
    });
  const passed = await read({ outcome: "passed" });
  if (category === null) {
    const shown = passed.slice(0, 1).map((trial) => ({ title: "A trial that passed", trial }));
    return { pattern: null, opening: await describeFigures(loop), shown };
  }
  const alike = await read({ outcome: "failed", category });
  const failures = chooseFailures(alike.length > 0 ? alike : await read({ outcome: "failed" }), category);
  const first = failures[0]?.trial;
  // The same case passing and failing shows best what the difference is.
  const twin = passed.find(({ fixture }) => fixture === first?.fixture) ?? passed[0];
  return {
    pattern: first?.evidence ?? null,
    opening: first || loop.options.heldOut.length === 0 ? null : NONE_FAILED,
    shown: [...failures, ...(twin ? [{ title: "A trial that passed, to compare", trial: twin }] : [])],
  };
}

export async function tellEvidence(loop: Loop, current: PinnedSubject, evidence: Evidence): Promise<string> {
  const parts = [evidence.opening, artifactCopies(evidence) && OPEN_ARTIFACTS];
  for (const [position, { title, trial }] of evidence.shown.entries())
    parts.push(
      `### ${title}`,
      await tellTrial(loop.drive.platform.db, current.markdown, trial, folderOf(position)),
    );
  return parts.filter(Boolean).join("\n\n");
}

/** What gives the fixer's run the artifacts of the trials that it is shown. */
export function artifactCopies({ shown }: Evidence): RunSettings["artifacts"] {
  const copies = shown.flatMap(({ trial }, position) => {
    const { measurementId, index } = trial;
    return listArtifacts(trial).length > 0 ? { measurementId, index, folder: folderOf(position) } : [];
  });
  return copies.length > 0 ? { keptBy: null, copies } : undefined;
}

function folderOf(position: number): string {
  return `trial-${position + 1}`;
}

function chooseFailures(trials: Rows.Trial[], category: Category): Evidence["shown"] {
  const [entry] = repairRoadmap(
    trials.map((trial) => ({ ...trial, category, evidence: trial.evidence ?? "" })),
  );
  const shown = (entry?.groups ?? []).slice(0, SHOWN_FAILURES).flatMap(({ failures }): Evidence["shown"] => {
    const cases = [...new Set(failures.flatMap(({ fixture }) => fixture ?? []))].slice(0, LISTED_CASES);
    const where = cases.length > 0 ? ` (fixtures: ${cases.join(", ")})` : "";
    const title = `${count(failures.length, "trial")} failed like this${where}`;
    return failures.slice(0, 1).map((trial) => ({ title, trial }));
  });
  for (const trial of trials) {
    const isNewCase = !shown.some((other) => other.trial.fixture === trial.fixture);
    if (isNewCase && shown.length < FEWEST_FAILURES) shown.push({ title: "Another case that failed", trial });
  }
  return shown;
}

async function describeFigures({ drive, progress }: Loop): Promise<string> {
  const { figuresJson } = await findMeasurement(drive.platform.db, progress.latestId);
  const { avgDurationMs, avgTurns, avgCostUsd } = fromStored(figuresSchema, figuresJson);
  return `A trial now takes ${formatDuration(avgDurationMs)} and ${formatTurns(avgTurns)} turns, and its cost is ${formatUsd(avgCostUsd)}, on average.`;
}
