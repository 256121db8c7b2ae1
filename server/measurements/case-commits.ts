/** The commits that cases are pinned to by their At Commit column. */
import { isMusterError, MusterError } from "@/server/core/errors";
import { fixtureForTrial, type MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { resolveRef } from "@/server/projects/refs";
import type { MeasurementDraft } from "./pinned-subject";

/** By fixture. A branch is resolved once, so that all its trials see the same files. */
export async function resolveCaseCommits(
  platform: Platform,
  project: Project,
  markdown: MarkdownWorkflow | null,
): Promise<Record<string, string>> {
  const commits = new Map<string, string>();
  for (const { id, atCommit } of markdown?.fixtures ?? []) {
    if (atCommit === undefined) continue;
    const { commit } = await resolveRef(platform, project, atCommit).catch((error: unknown) => {
      if (!isMusterError(error)) throw error;
      throw new MusterError(
        "invalid-workflow",
        `The At Commit of the fixture ${id} cannot be used. ${error.message}`,
      );
    });
    commits.set(id, commit);
  }
  return Object.fromEntries(commits);
}

/** Null for a trial that runs on the measurement's own files. */
export function commitOfTrial({ markdown, input }: MeasurementDraft, index: number): string | null {
  const fixture = markdown && fixtureForTrial(markdown, index);
  return fixture?.atCommit === undefined ? null : (input.commits?.[fixture.id] ?? null);
}

export function hasPinnedCases({ input }: MeasurementDraft): boolean {
  return Object.keys(input.commits ?? {}).length > 0;
}
