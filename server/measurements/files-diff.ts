import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { Context } from "@/server/platform/platform";
import { projectDirectory } from "@/server/projects/project-directory";
import type { Pair } from "./compare-measurements";
import { findMeasurement } from "./find-measurement";
import { readPinnedSubject } from "./pinned-subject";
import { diffBetween } from "./snapshots";

export interface FilesDiff {
  patch: string;
  isCut: boolean;
  /** The patch covers the workflow's own text. */
  hasWorkflow: boolean;
}

/** How the project's files differ between two measurements. It holds uncommitted work, so viewers do not get it. */
export async function readFilesDiff(ctx: Context, { beforeId, afterId }: Pair): Promise<FilesDiff> {
  requireRole(ctx.actor, "member", "read a project's files");
  for (const id of [beforeId, afterId]) await findMeasurement(ctx.db, id);
  const [before, after] = await Promise.all([
    readPinnedSubject(ctx.db, beforeId),
    readPinnedSubject(ctx.db, afterId),
  ]);
  if (!before.snapshot || !after.snapshot || before.project.id !== after.project.id)
    throw new MusterError("conflict", "Only two measurements of one git repository have files to compare.");
  const directory = await projectDirectory(ctx, after.project);
  const { patch, isTruncated, files } = await diffBetween(directory, before.snapshot, after.snapshot);
  const own = [after.text.path, after.input.script?.path];
  return {
    patch,
    isCut: isTruncated,
    hasWorkflow: !isTruncated && files.some((file) => own.includes(file.path)),
  };
}
