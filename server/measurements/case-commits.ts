/** The case that a trial takes, and the commit that its At Commit column pins it to. */
import { isMusterError, MusterError } from "@/server/core/errors";
import {
  type Fixture,
  fixtureForTrial,
  type MarkdownWorkflow,
} from "@/server/definitions/workflow-md/markdown-workflow";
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

/** Trials take the cases in turn, or those of them that the measurement is limited to. */
export function caseOfTrial({ markdown, settings }: MeasurementDraft, index: number): Fixture | null {
  if (!markdown) return null;
  const fixtures = markdown.fixtures.filter(({ id }) => settings.cases?.includes(id) ?? true);
  return fixtureForTrial({ ...markdown, fixtures }, index);
}

/** Null for a trial that runs on the measurement's own files. */
export function commitOfTrial(draft: MeasurementDraft, index: number): string | null {
  const fixture = caseOfTrial(draft, index);
  return fixture?.atCommit === undefined ? null : (draft.input.commits?.[fixture.id] ?? null);
}

export function hasPinnedCases({ input }: MeasurementDraft): boolean {
  return Object.keys(input.commits ?? {}).length > 0;
}
