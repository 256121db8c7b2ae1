import { MusterError } from "@/server/core/errors";
import type { SharedContent, ShareKind } from "@/server/core/share-view";
import { kindOf } from "@/server/core/work/work-kind";
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { findRun } from "@/server/runs/find-run";
import type { Reading } from "./reading";
import { readSharedComparison, readSharedMeasurement } from "./shared-measurement";
import { readSharedRun } from "./shared-run";

/** A run or a measurement. With `baseId`, the comparison of that measurement with this one. */
export interface SubjectRef {
  subjectId: string;
  baseId?: string | null;
}

export interface Subject {
  kind: ShareKind;
  subjectId: string;
  baseId: string | null;
  projectId: string;
  workflow: string;
  /** Changes whenever what a link shows of it does. */
  revision: string;
}

/** Throws "not-found" once it, or its project, has been deleted. */
export async function findSubject(tx: Tx, { subjectId, baseId }: SubjectRef): Promise<Subject> {
  if (!baseId && kindOf(subjectId) === "run") {
    const { projectId, workflow, revision } = await findRun(tx, subjectId);
    return { kind: "run", subjectId, baseId: null, projectId, workflow, revision: String(revision) };
  }
  if (!baseId && kindOf(subjectId) !== "measurement") {
    throw new MusterError(
      "not-found",
      `"${subjectId}" is neither a run nor a measurement. Give an id that starts with run_ or measurement_.`,
    );
  }
  const after = await findMeasurement(tx, subjectId);
  const before = baseId ? await findMeasurement(tx, baseId) : null;
  for (const side of before ? [before, after] : [after]) {
    await findProject(tx, side.projectId);
    if (before && side.startedAt === null)
      throw new MusterError("conflict", `${side.id} has not started, so there is nothing to compare yet.`);
  }
  return {
    ...{ subjectId, baseId: before?.id ?? null, projectId: after.projectId, workflow: after.workflow },
    kind: before ? "comparison" : "measurement",
    revision: [before?.revision, after.revision].join("-"),
  };
}

/** The one reader behind both a link and its preview. */
export function readContent(platform: Platform, subject: Subject, reading: Reading): Promise<SharedContent> {
  const { kind, subjectId, baseId } = subject;
  if (baseId !== null)
    return readSharedComparison(platform, { beforeId: baseId, afterId: subjectId }, reading);
  return (kind === "run" ? readSharedRun : readSharedMeasurement)(platform, subjectId, reading);
}
