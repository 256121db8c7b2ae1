import type { Category } from "@/server/core/categories/category";
import { errorMessage, isMusterError } from "@/server/core/errors";
import { formatDuration } from "@/server/core/text/format";
import { type LoopAction, rerunsOldVersion } from "@/server/core/optimizations/optimization-rules";
import { storableText } from "@/server/core/text/text";
import { writeRoundFiles } from "@/server/optimizations/round-files";
import { git } from "@/server/platform/git";
import { pushBranches } from "@/server/projects/clone";
import { projectDirectory } from "@/server/projects/project-directory";
import type { Loop } from "./loop";
import { refuseTampering } from "./refusals";
import { runBatch } from "./run-batch";
import { runFixer } from "./run-fixer";
import { prepare, retire, runRecovery, soloSide } from "./sides";

/** Does what the rules ask, and records it as a step. Until then, all of it can be repeated. */
export function carryOut(loop: Loop, action: Exclude<LoopAction, { type: "finish" }>): Promise<void> {
  switch (action.type) {
    case "trials":
      return runBatch(loop, action);
    case "recover":
      return recover(loop, action.category);
    case "space":
      return space(loop, action.spacingMs);
    case "fix":
      return runFixer(loop, action.round, action.category);
    case "keep":
    case "revert":
      return decideRound(loop, action);
  }
}

async function recover(loop: Loop, category: Category): Promise<void> {
  await loop.say(`Running the recovery command for ${category}`);
  const id = await soloSide(loop, 1);
  await retireAllBut(loop, id);
  const result = await runRecovery(loop, await prepare(loop, id), category);
  const text = `The recovery command for ${category} ${result?.failure ? "failed" : "ran"}.`;
  const remedies = [...loop.progress.remedies, { text, runId: result?.runId ?? null }];
  await loop.record({ type: "recover", category }, { remedies });
}

async function space(loop: Loop, spacingMs: number): Promise<void> {
  await retireAllBut(loop, null);
  const text = `Because of RATE_LIMIT failures, trials went on one at a time and ${formatDuration(spacingMs)} apart.`;
  await loop.record(
    { type: "space" },
    { spacingMs, remedies: [...loop.progress.remedies, { text, runId: null }] },
  );
}

async function decideRound(
  loop: Loop,
  action: Extract<LoopAction, { type: "keep" | "revert" }>,
): Promise<void> {
  const { platform } = loop.drive;
  const round = await loop.openRound();
  const { number, commit, beforeId, afterId } = round;
  const rejection = round.rejection ?? (action.type === "keep" ? await refuseTampering(loop, round) : null);
  // Its evidence goes with the worktrees, so it is stored before they are removed.
  if (rejection !== round.rejection) await loop.save({}, (tx) => loop.updateRound(tx, number, { rejection }));
  const isKept = action.type === "keep" && rejection === null;
  const kept = isKept && commit !== null && afterId !== null ? { commit, afterId } : null;
  const branch = `muster/${loop.row.id}/fixes`;
  if (kept) {
    const directory = await projectDirectory(platform, loop.original.project);
    await git(directory, ["update-ref", `refs/heads/${branch}`, kept.commit]);
    if (loop.original.project.gitUrl !== null) await pushFixes(loop, directory, branch);
    await retireAllBut(loop, null);
  } else await retire(loop, [rerunsOldVersion(loop.options) ? beforeId : null, afterId]);

  const change = kept ? { currentId: kept.afterId, latestId: kept.afterId } : {};
  await loop.record({ type: isKept ? "keep" : "revert" }, change, async (tx) => {
    const reason = storableText(rejection ?? action.reason);
    await loop.updateRound(tx, number, {
      verdict: action.verdict,
      isKept: kept !== null,
      reason,
      endedAt: new Date(),
    });
    if (kept) await loop.update(tx, { branch });
  });
  await writeRoundFiles(platform, loop.row, number).catch((error: unknown) => {
    // They are written again when the loop ends, and a failure is named then.
    if (!isMusterError(error)) throw error;
  });
}

/** A fix that is proven is worth keeping even where it cannot be pushed. */
async function pushFixes(loop: Loop, directory: string, branch: string): Promise<void> {
  const { platform } = loop.drive;
  await pushBranches(platform, directory, [branch]).catch((error: unknown) => {
    const text = `The branch ${branch} is only in ${directory} on ${platform.env.host}. ${errorMessage(error)}`;
    return loop.save({ remedies: [...loop.progress.remedies, { text, runId: null }] });
  });
}

async function retireAllBut(loop: Loop, keptId: string | null): Promise<void> {
  const where = { parentId: loop.row.id, status: "running" };
  const open = await loop.drive.platform.db.measurement.findMany({ where, select: { id: true } });
  await retire(
    loop,
    open.map(({ id }) => id).filter((id) => id !== keptId),
  );
}
