import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorMessage, MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { isInside } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";

/** In the project's root. What Muster writes there is no change to a workflow. */
export const RESULTS = ".workflow-optimizer";

/** A name that is safe as it is stays. Any other gets a hash, so that two names never share a folder. */
export function folderNameOf(workflow: string): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_. -]*(?<![. ])$/u.test(workflow) && Buffer.byteLength(workflow) <= 200)
    return workflow;
  const words = workflow.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const hash = createHash("sha256").update(workflow).digest("hex").slice(0, 8);
  return `${words.join("-").slice(0, 60) || "workflow"}-${hash}`;
}

export function resultsFolder(directory: string, workflow: string): string {
  return path.join(directory, RESULTS, "workflows", folderNameOf(workflow));
}

/** Replaces a file in the workflow's results folder, so that a reader sees the old text or the new. */
export async function writeWorkflowFile(
  platform: Platform,
  { projectId, workflow }: { projectId: string; workflow: string },
  name: string,
  text: string,
): Promise<void> {
  const directory = await fs.realpath(
    await projectDirectory(platform, await findProject(platform.db, projectId)),
  );
  const file = path.join(resultsFolder(directory, workflow), name);
  try {
    // A repository can hold links, and each step is checked before anything is made below it.
    let reached = directory;
    for (const step of path.relative(directory, file).split(path.sep)) {
      await fs.mkdir(reached, { recursive: true });
      const next = path.join(reached, step);
      reached = await fs.realpath(next).catch(() => next);
      if (!isInside(directory, reached)) throw new Error("a link leads out of the project");
    }
    await writeFileAtomic(reached, text);
  } catch (error) {
    throw new MusterError("unavailable", `${file} could not be written: ${errorMessage(error)}`);
  }
}

export function writeResultFile(
  platform: Platform,
  name: "results.json" | "baseline.json",
  measurement: MeasurementDetail,
): Promise<void> {
  return writeWorkflowFile(platform, measurement, name, `${JSON.stringify(measurement, null, 2)}\n`);
}
