import path from "node:path";
import type { Category } from "@/server/core/categories/category";
import { isMusterError, MusterError } from "@/server/core/errors";
import { rerunsOldVersion } from "@/server/core/optimizations/optimization-rules";
import { storableText, truncate } from "@/server/core/text/text";
import {
  type MeasurementDraft,
  type PinnedSubject,
  readPinnedSubject,
} from "@/server/measurements/pinned-subject";
import { readObserved } from "@/server/measurements/task-output";
import type { RoundRow } from "@/server/optimizations/find-optimization";
import { fixerRun, hasFixer } from "@/server/optimizations/fixer-run";
import { findCaution } from "@/server/optimizations/task-changes";
import { findYardsticks, skillTestsOf, type Yardsticks } from "@/server/optimizations/yardstick-files";
import { branchDiff, commitTree, git, splitEntries, treeOfFiles, tryGit } from "@/server/platform/git";
import { newId } from "@/server/platform/ids";
import { projectDirectory } from "@/server/projects/project-directory";
import { NO_MODEL } from "@/server/runs/call-model";
import { openWorktree, type Worktree } from "@/worker/agents/worktree";
import { finishChildRun, startChildRun } from "@/worker/drivers/shared/child-runs";
import { readRunFailure } from "@/worker/drivers/measurement/task-ending";
import { readCandidate } from "./candidate";
import { fixerPrompt, readFixerAnswer } from "./fixer-brief";
import { artifactCopies, chooseEvidence } from "./fixer-evidence";
import { hiddenFromFixer, putCasesBack, studyShownCases, takeCasesOut } from "./held-out-cases";
import type { Loop } from "./loop";
import { refuseChange } from "./refusals";
import { addSide, prepare } from "./sides";

/** One round's fixer at work. */
interface Bench {
  round: RoundRow;
  current: PinnedSubject;
  /** The project's own folder. */
  directory: string;
  worktree: Worktree;
  yardsticks: Yardsticks;
}

/** Has a fixer change the best version so far, and records whether there is a change to test. It can be repeated. */
export async function runFixer(loop: Loop, number: number, category: Category | null): Promise<void> {
  const { platform } = loop.drive;
  const current = await readPinnedSubject(platform.db, loop.progress.currentId);
  if (!(await hasFixer(platform, current)))
    throw new MusterError("not-configured", `A fix is needed, and the fixer needs a model. ${NO_MODEL}`);
  await studyShownCases(loop, current, { round: number, category });
  await loop.say(`Round ${number}: the fixer is working on ${category ?? `a lower ${loop.options.metric}`}`);
  let round = await beginRound(loop, current, number, category);
  if (round.afterId === null && round.rejection === null) {
    await makeChange(loop, await setUpBench(loop, round, current));
    round = await beginRound(loop, current, number, category);
  }
  const rejection = round.afterId === null ? round.rejection : await build(loop, round.afterId);
  await loop.record({ type: "fix", changed: rejection === null }, {}, (tx) =>
    loop.updateRound(tx, number, { rejection: rejection && storableText(rejection) }),
  );
}

function roundBranch(optimizationId: string, number: number): string {
  return `muster/${optimizationId}/round-${number}`;
}

async function beginRound(
  loop: Loop,
  current: PinnedSubject,
  number: number,
  category: Category | null,
): Promise<RoundRow> {
  const { id: optimizationId, projectId, workflow } = loop.row;
  const { pattern } = await chooseEvidence(loop, current, category);
  return loop.drive.lease.write(async (tx) => {
    const earlier = await tx.round.count({ where: { optimization: { projectId, workflow } } });
    const baseCommit = current.snapshot ?? "";
    return tx.round.upsert({
      where: { optimizationId_number: { optimizationId, number } },
      create: { optimizationId, number, category, pattern, baseCommit, iteration: earlier + 1 },
      update: {},
      omit: { diffJson: true },
    });
  });
}

async function setUpBench(
  { drive, row, original, options }: Loop,
  round: RoundRow,
  current: PinnedSubject,
): Promise<Bench> {
  const { platform, stop, slice, lease } = drive;
  const { markdown, snapshot, settings } = original;
  if (!markdown || snapshot === null)
    throw new MusterError("conflict", "It has no workflow.md or no files to fix.");
  const directory = await projectDirectory(platform, current.project);
  const worktree = await openWorktree(platform, {
    ...{ repository: directory, baseCommit: round.baseCommit, jobId: row.id },
    ...{ name: String(round.number), branch: roundBranch(row.id, round.number) },
    ...{ setup: settings.run.worktree, grants: settings.run.grants },
    signal: AbortSignal.any([stop, slice.halt, lease.lost]),
  });
  return {
    round,
    current,
    directory,
    worktree,
    yardsticks: await findYardsticks(directory, snapshot, markdown, {
      mayEdit: options.mayEdit,
      skillTests: skillTestsOf(original),
    }),
  };
}

async function makeChange(loop: Loop, bench: Bench): Promise<void> {
  const { round, current, directory, worktree, yardsticks } = bench;
  const { number, baseCommit } = round;
  const { failure, ...said } = await askFixer(loop, bench);
  // A new holder may already be working in this worktree.
  await loop.drive.lease.confirm();
  await putCasesBack(loop, current, worktree.directory);
  const edited = await filesChanged(worktree.directory, baseCommit, await treeOfFiles(worktree.directory));
  const isDefinitionChanged = edited.includes(current.text.path ?? "");
  const candidate = await readCandidate(loop, current, {
    directory: worktree.directory,
    isDefinitionChanged,
  });

  const message = commitMessage(loop, round, said);
  const { branch } = await worktree.close(message);
  // However many commits the fixer made, a round is one.
  const commit =
    branch &&
    (await commitTree(
      directory,
      await git(directory, ["rev-parse", `${branch}^{tree}`]),
      baseCommit,
      message,
    ));
  if (!branch || !commit || commit === baseCommit) {
    if (branch) await tryGit(directory, ["branch", "-D", branch]);
    const rejection = storableText(
      failure === null ? "The fixer changed no file." : `The fixer failed. ${failure}`,
    );
    return loop.save({}, (tx) => loop.updateRound(tx, number, { ...said, rejection }));
  }
  await git(directory, ["update-ref", `refs/heads/${branch}`, commit]);
  const files = await filesChanged(directory, baseCommit, commit);
  const diffJson = JSON.stringify(await branchDiff(directory, baseCommit, commit));
  const change = { ...said, branch, commit, diffJson };
  const reject = (why: string): Promise<void> =>
    loop.save({}, (tx) => loop.updateRound(tx, number, { ...change, rejection: storableText(why) }));
  if (typeof candidate === "string") return reject(candidate);
  const refusal = await refuseChange(loop, yardsticks, { directory, baseCommit, commit, files, candidate });
  if (refusal) return reject(refusal);
  const [before, after] = [current.markdown, candidate.markdown];
  const caution = before && after && findCaution(before, after, yardsticks, files);
  await addSides(
    loop,
    bench,
    { ...candidate, snapshot: commit },
    { ...change, caution: caution && storableText(caution) },
  );
}

/** A fixer that fails late, as at its turn limit, may still have made its change. The trials judge that. */
async function askFixer(
  loop: Loop,
  { round, current, directory, worktree, yardsticks }: Bench,
): Promise<Pick<RoundRow, "cause" | "fix"> & { failure: string | null }> {
  const { db } = loop.drive.platform;
  const drive = await loop.driveOf([loop.row.id]);
  let runId = round.fixerRunId;
  if (runId === null) {
    const category = round.category as Category | null;
    const evidence = await chooseEvidence(loop, current, category);
    const prompt = await fixerPrompt(loop, {
      current,
      category,
      evidence,
      directory,
      protectedFiles: yardsticks.files,
    });
    await takeCasesOut(loop, current, worktree.directory);
    const settings = {
      hidden: hiddenFromFixer(loop, current, yardsticks),
      artifacts: artifactCopies(evidence),
    };
    const draft = fixerRun(current, loop.options, { round: round.number, prompt, settings });
    const run = { draft, directory: worktree.directory };
    runId = await startChildRun(drive, { ...current, id: loop.row.id }, run, (tx, fixerRunId) =>
      loop.updateRound(tx, round.number, { fixerRunId }),
    );
  }
  const run = await finishChildRun(drive, runId);
  const ending = await readRunFailure(db, run);
  const failure = ending?.reason ?? null;
  // Another round would only meet the same refused key, spent quota, unknown model or outage.
  const neverAnswered = run.status !== "completed" && run.turns === 0;
  if (run.status === "paused" || neverAnswered)
    throw new MusterError(
      "unavailable",
      `The fixer could not go on. ${(run.status === "paused" ? failure : ending?.message) ?? ""}`,
    );
  return { ...readFixerAnswer((await readObserved(db, runId))?.output ?? ""), failure };
}

/** A quick round may run the new version alone, and hold it against the trials that the old one already has. */
function addSides(
  loop: Loop,
  { round, current }: Bench,
  candidate: MeasurementDraft,
  change: object,
): Promise<void> {
  const { heldOut } = loop.options;
  const isRerun = rerunsOldVersion(loop.options);
  const [beforeId, afterId] = [isRerun ? newId("measurement") : loop.progress.latestId, newId("measurement")];
  return loop.save({}, async (tx) => {
    if (isRerun) await addSide(loop, tx, beforeId, current, heldOut);
    await addSide(loop, tx, afterId, candidate, heldOut);
    await loop.updateRound(tx, round.number, { ...change, beforeId, afterId });
  });
}

/** Gives the reason why the changed version cannot be set up or built, or null. */
async function build(loop: Loop, id: string): Promise<string | null> {
  try {
    await prepare(loop, id);
    return null;
  } catch (error) {
    if (isMusterError(error) && error.code === "invalid-workflow") return error.message;
    throw error;
  }
}

/** From the project's folder. A change beside a project that is part of a larger repository starts with "../". */
async function filesChanged(directory: string, before: string, after: string): Promise<string[]> {
  const compare = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after];
  const prefix = await git(directory, ["rev-parse", "--show-prefix"]);
  const files = splitEntries(await git(path.resolve(directory, path.relative(prefix, ".")), compare));
  return files.map((file) => path.relative(prefix, file));
}

function commitMessage(
  { row, options }: Loop,
  round: RoundRow,
  said: Pick<RoundRow, "cause" | "fix">,
): string {
  const aim =
    round.category === null ? `Lower the ${options.metric} of` : `Fix ${round.category} failures in`;
  return [
    truncate(`${aim} ${row.workflow}`, 100),
    [said.cause && `Root cause: ${said.cause}`, said.fix && `Fix: ${said.fix}`].filter(Boolean).join("\n"),
    `Round ${round.number} of ${row.id}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
