import path from "node:path";
import { escapePath } from "tinyglobby";
import { isEvalsFile } from "@/server/definitions/skills/measured-skill";
import type { HiddenFiles } from "@/server/projects/files/hidden-files";
import type { MeasurementDraft } from "./pinned-subject";
import { RESULTS } from "./result-files";
import { hiddenSkillFiles } from "./skill-task";

/** Result files quote criteria and the judge's reasons. */
const ALWAYS = [`**/${RESULTS}`, "**/evals/evals.json"];
const ANY_WORKFLOW = ["**/workflow.md", "**/*.workflow.md"];

/** The files that would tell a subject how it is graded, added to what its settings already hide. */
export function gradingFiles(draft: MeasurementDraft): HiddenFiles | undefined {
  const { markdown, text, settings } = draft;
  const { hidden } = settings.run;
  if (!markdown) return hidden;
  // Text from an editor or from another machine may still be a file of the project.
  const own =
    text.path === null || path.isAbsolute(text.path) || text.path.startsWith("..") ? null : text.path;
  const paths = own === null ? [] : [isEvalsFile(own) ? path.dirname(own) : own];
  const name = path.basename(text.path ?? "");
  const namesakes = name === "" || /workflow\.md$|\.json$/i.test(name) ? [] : [`**/${escapePath(name)}`];
  return {
    paths: [...(hidden?.paths ?? []), ...paths, RESULTS, ...hiddenSkillFiles(draft)],
    globs: [...(hidden?.globs ?? []), ...ALWAYS, ...(own === null ? [...ANY_WORKFLOW, ...namesakes] : [])],
  };
}
