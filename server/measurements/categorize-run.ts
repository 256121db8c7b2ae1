import { type Categorized, categorizeFailure, type TypedCause } from "@/server/core/categories/categorize";
import { repairRoadmap, type RoadmapEntry } from "@/server/core/categories/roadmap";
import type { Context } from "@/server/platform/platform";
import { searchSafely } from "@/server/platform/safe-pattern";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { findRun } from "@/server/runs/find-run";
import { callsOfAttempt } from "@/server/runs/read-run";
import { readProjectRules } from "./custom-rules";

export interface AgentFailure extends Categorized {
  /** The agent call's id. */
  id: string;
  label: string;
}

/** The failed agents of a run's latest attempt, each with its category, and what to repair first. */
export async function categorizeRun(
  ctx: Context,
  input: { id: string },
): Promise<{ failures: AgentFailure[]; roadmap: RoadmapEntry<AgentFailure>[] }> {
  const run = await findRun(ctx.db, input.id);
  const calls = await ctx.db.agentCall.findMany({
    where: { ...callsOfAttempt(run.id, run.attempt), status: "failed" },
    select: { id: true, label: true, cause: true, error: true },
    orderBy: { position: "asc" },
  });
  const directory = await projectDirectory(ctx, await findProject(ctx.db, run.projectId)).catch(() => null);
  const custom = { rules: directory === null ? [] : await readProjectRules(directory), search: searchSafely };
  const failures = calls.map(({ id, label, cause, error }) => ({
    ...{ id, label },
    ...categorizeFailure({ message: error ?? "", cause: cause as TypedCause | null }, custom),
  }));
  return { failures, roadmap: repairRoadmap(failures) };
}
