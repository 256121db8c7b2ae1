/** Keeps held-out cases from a fixer, and gives it trials of the others to go by. */
import fs from "node:fs/promises";
import path from "node:path";
import type { Category } from "@/server/core/categories/category";
import { isMusterError } from "@/server/core/errors";
import { withCasesBack, withoutCases } from "@/server/definitions/workflow-md/fixture-rows";
import { readDefinitionFile } from "@/server/definitions/workflows/definition-files";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { gradingFiles } from "@/server/measurements/grading-files";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { shownCases } from "@/server/optimizations/holdout";
import type { Yardsticks } from "@/server/optimizations/yardstick-files";
import { tryGit } from "@/server/platform/git";
import { newId } from "@/server/platform/ids";
import { entryAt } from "@/server/platform/paths";
import type { HiddenFiles } from "@/server/projects/files/hidden-files";
import { shownTrials } from "./fixer-evidence";
import type { Loop } from "./loop";
import { runPlanned } from "./run-batch";
import { addSide, retire } from "./sides";

/** The workflow's text as its fixer may read it. Null when its cases cannot be taken out. */
export function shownSource({ options }: Loop, { text }: PinnedSubject): string | null {
  return options.heldOut.length === 0 ? text.source : withoutCases(text.source, options.heldOut);
}

/** An earlier round's diff is of the whole workflow.md, so it can show held-out rows: around a change, or as removed. */
export function shownPatch(loop: Loop, current: PinnedSubject, patch: string): string {
  const { source } = current.text;
  const shown = new Set((shownSource(loop, current) ?? source).split("\n"));
  const rows = new Set(source.split("\n").filter((line) => !shown.has(line)));
  if (rows.size === 0) return patch;
  return patch
    .split(/\r?\n/)
    .filter((line) => !rows.has(line.slice(1)))
    .map((line) => /^@@ .*? @@/.exec(line)?.[0] ?? line)
    .join("\n");
}

/**
 * The loop's own trials may all be of held-out cases. These are not a step of the loop, so they decide nothing.
 * It can be repeated.
 */
export async function studyShownCases(
  loop: Loop,
  current: PinnedSubject,
  { round, category }: { round: number; category: Category | null },
): Promise<void> {
  const { db } = loop.drive.platform;
  const { heldOut, studyRuns } = loop.options;
  if (heldOut.length === 0) return;
  const cases = shownCases(current.markdown, heldOut);
  const purpose = `shown cases of round ${round}`;
  const id = loop.progress.started[purpose] ?? newId("measurement");
  if (!(purpose in loop.progress.started)) {
    const trials = await db.trial.findMany({
      where: shownTrials(loop, current),
      select: { fixture: true, outcome: true },
    });
    const isCovered = new Set(trials.map(({ fixture }) => fixture)).size >= Math.min(cases.length, studyRuns);
    if (isCovered && (category === null || trials.some(({ outcome }) => outcome === "failed"))) return;
    const started = { ...loop.progress.started, [purpose]: id };
    await loop.save({ started }, (tx) => addSide(loop, tx, id, current, cases));
  }
  if ((await findMeasurement(db, id)).status !== "running") return;
  await loop.say(`Round ${round}: running the cases that the fixer may see`);
  await runPlanned(loop, { [id]: studyRuns });
  await retire(loop, [id]);
}

/** What could tell a fixer a held-out case or its answer. A verifier may hold the answers too. */
export function hiddenFromFixer(
  loop: Loop,
  current: PinnedSubject,
  { files, partOf, task }: Yardsticks,
): HiddenFiles | undefined {
  const { heldOut } = loop.options;
  const grading = gradingFiles(current);
  if (heldOut.length === 0 || !grading) return undefined;
  const shown = (current.markdown?.fixtures ?? []).filter(({ id }) => !heldOut.includes(id));
  const inputs = new Set(
    shown.flatMap(({ values }) => Object.values(values).map((cell) => path.normalize(cell))),
  );
  for (const name of shown.flatMap(({ files = [] }) => files))
    inputs.add(current.input.skill?.inputs[name] ?? name);
  const closed = files.filter(
    (file) => !task.includes(file) && (partOf(file) === "verifier" || !inputs.has(file)),
  );
  const isTakenOut = shownSource(loop, current) !== null;
  const paths = grading.paths.filter((file) => !isTakenOut || file !== current.text.path);
  return { globs: grading.globs, paths: [...paths, ...closed] };
}

/** Leaves a fixer's worktree a workflow.md that it may edit, without the held-out rows. */
export async function takeCasesOut(loop: Loop, current: PinnedSubject, directory: string): Promise<void> {
  const file = await findWorkflowFile(loop, current, directory);
  if (file) await rewrite(file, () => shownSource(loop, current));
}

export async function putCasesBack(loop: Loop, current: PinnedSubject, directory: string): Promise<void> {
  const { source } = current.text;
  const file = await findWorkflowFile(loop, current, directory);
  if (!file) return;
  const text = await rewrite(file, (edited) => withCasesBack(edited, source, loop.options.heldOut));
  // Its byte order mark and its encoding come back too.
  if (text === source) await tryGit(directory, ["checkout", "HEAD", "--", `:(literal)${file}`]);
}

async function findWorkflowFile(
  loop: Loop,
  current: PinnedSubject,
  directory: string,
): Promise<string | null> {
  const { path: own } = current.text;
  if (loop.options.heldOut.length === 0 || own === null || shownSource(loop, current) === null) return null;
  const file = await fs.realpath(path.join(directory, own)).catch(() => null);
  return file?.startsWith(directory + path.sep) && (await entryAt(file))?.isFile() ? file : null;
}

/** Keeps the file's line endings. One that cannot be read is left for the check of the candidate to refuse. */
async function rewrite(file: string, change: (text: string) => string | null): Promise<string | null> {
  const before = await readDefinitionFile(file).catch((error: unknown) => {
    if (isMusterError(error)) return null;
    throw error;
  });
  const after = before === null ? null : change(before);
  if (after === null) return null;
  const hasReturns = (await fs.readFile(file)).includes("\r");
  await fs.writeFile(file, hasReturns ? after.replaceAll("\n", "\r\n") : after);
  return after;
}
