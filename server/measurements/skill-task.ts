/** What changes in a trial's task when it measures a skill. */
import path from "node:path";
import { ARTIFACTS_FOLDER, inputCopyName } from "@/server/core/measurements/artifact-view";
import type { RunSettings } from "@/server/runs/run-settings";
import type { MeasurementDraft } from "./pinned-subject";
import type { TrialInput } from "./trial-runs";

/** Stands for the skill's folder until a worker knows where that is. Skills written for Claude Code use it too. */
export const SKILL_FOLDER = "${CLAUDE_SKILL_DIR}";

/** The task is the same with and without the skill, but for the skill's own text. */
export function skillTaskSettings(
  { input: { skill }, settings }: MeasurementDraft,
  { fixture }: TrialInput,
  { prompt, systemPrompt }: { prompt: string; systemPrompt: string | null },
): Partial<RunSettings> {
  if (!skill) return {};
  const inputs = (fixture?.files ?? []).flatMap((name) => skill.inputs[name] ?? []);
  const copies = inputs.map((file) => `${ARTIFACTS_FOLDER}/${inputCopyName(file, inputs)}`);
  const instructions = skill.instructions
    .replaceAll("{baseDir}", () => SKILL_FOLDER)
    .replaceAll("$ARGUMENTS", () => prompt);
  const parts = [
    systemPrompt,
    `Save the files that you make for this task, and any screenshots, in the folder ${ARTIFACTS_FOLDER}, unless the task names another place.`,
    copies.length > 0 && `The task's input files are ${copies.join(", ")}.`,
    !settings.withoutSkill &&
      `Do the task with the skill ${JSON.stringify(skill.name)}, whose instructions follow. Paths in them are relative to its folder, ${SKILL_FOLDER}.\n\n${instructions}`,
  ];
  const folder = settings.withoutSkill ? null : path.dirname(skill.path);
  const isAtOtherCommit = fixture?.atCommit !== undefined;
  return {
    task: {
      kind: "agent",
      systemPrompt: parts.filter(Boolean).join("\n\n"),
      skill: { folder, isAtOtherCommit },
    },
    artifacts: { keptBy: null, copies: [], inputs },
  };
}

/** The skill's tests and their earlier results, and in a trial without it the whole skill. */
export function hiddenSkillFiles({ input: { skill }, settings }: MeasurementDraft): string[] {
  if (!skill) return [];
  const hidden = skill.folders.flatMap((folder) => {
    const inside = (names: string[]): string[] => names.map((name) => path.join(folder, name));
    const tests = [...inside(["evals", "workflow.md"]), ...(folder === "." ? [] : [`${folder}-workspace`])];
    if (!settings.withoutSkill) return tests;
    // A skill can be the whole repository, in which the task still has to work.
    return [
      ...tests,
      ...(folder === "." ? [skill.path, ...inside(["references", "scripts", "assets"])] : [folder]),
    ];
  });
  return [...new Set([...hidden, ...skill.tests])];
}
