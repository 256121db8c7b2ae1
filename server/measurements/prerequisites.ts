/** What a workflow's Requires section names: commands, and other workflows or skills. */
import path from "node:path";
import { isMusterError, MusterError } from "@/server/core/errors";
import { RUN_DEFAULTS } from "@/server/core/runs/run-options";
import { truncate } from "@/server/core/text/text";
import { pinSkill } from "@/server/definitions/skills/measured-skill";
import type { MarkdownWorkflow, Requirement } from "@/server/definitions/workflow-md/markdown-workflow";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";
import {
  loadMeasured,
  loadScript,
  type MeasuredWorkflow,
} from "@/server/definitions/workflows/workflow-files";
import { entryAt } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { untunedModels } from "@/server/runs/adopted-models";
import { readChildren } from "@/server/runs/pinned-script";
import type { MeasurementInput, Prerequisite } from "./find-measurement";
import type { MeasurementDraft } from "./pinned-subject";

const MAX_PREREQUISITES = 50;

interface Place {
  project: Project;
  directory: string;
}

/** What a workflow runs besides its own text: the script that it names with its children, or its skill. */
export async function pinSubject(
  ctx: Context,
  directory: string,
  loaded: MeasuredWorkflow,
): Promise<Pick<MeasurementInput, "script" | "children" | "skill">> {
  const { markdown } = loaded;
  const named = markdown?.subject.kind === "script" ? markdown.subject.script : null;
  const { script, path: file } = named === null ? loaded : await loadScript(ctx, directory, named);
  return {
    script: script ? { sourceJson: JSON.stringify(script.source), path: file } : null,
    children: script ? await readChildren(ctx, directory, script) : [],
    skill: markdown ? await pinSkill(directory, markdown, loaded.path) : undefined,
  };
}

/** In the order in which they run: each after its own prerequisites, and once however many need it. */
export async function pinPrerequisites(
  ctx: Context,
  place: Place,
  workflow: MarkdownWorkflow,
): Promise<Prerequisite[]> {
  const pinned: Prerequisite[] = [];
  const visit = async ({ requires }: MarkdownWorkflow, chain: string[]): Promise<void> => {
    for (const requirement of requires) {
      if (pinned.length >= MAX_PREREQUISITES)
        throw new MusterError(
          "too-large",
          `${workflow.name} has more than ${MAX_PREREQUISITES} prerequisites. Require fewer.`,
        );
      const found = await resolve(ctx, place, requirement);
      if ("kind" in found) {
        pinned.push(found);
        continue;
      }
      const name = found.markdown ? found.markdown.name : found.script.meta.name;
      if (chain.includes(name))
        throw new MusterError(
          "invalid-workflow",
          `Requires goes in a circle: ${[...chain, name].join(", ")}. Take one out.`,
        );
      if (pinned.some((other) => other.kind === "workflow" && other.name === name)) continue;
      if (found.markdown) await visit(found.markdown, [...chain, name]);
      const text = { path: found.path, markdown: found.markdown?.source ?? null };
      pinned.push({ kind: "workflow", name, ...text, ...(await pinSubject(ctx, place.directory, found)) });
    }
  };
  await visit(workflow, [workflow.name]);
  return pinned;
}

async function resolve(
  ctx: Context,
  place: Place,
  requirement: Requirement,
): Promise<MeasuredWorkflow | Prerequisite> {
  if (requirement.kind === "shell" || requirement.kind === "agent") return requirement;
  if (requirement.kind === "workflow") return loadMeasured(ctx, place, { name: requirement.name });
  const { text } = requirement;
  const command = { kind: "shell", command: text } as const;
  if (text.length > 500 || /\.(sh|bash|py|rb)$/.test(text)) return command;
  try {
    return await loadMeasured(ctx, place, { name: text });
  } catch (error) {
    // A file that is no workflow script, such as ./refresh.js, is a program.
    if (!isMusterError(error) || (error.code !== "not-found" && !text.startsWith("./"))) throw error;
    if (/^[\w.-]+$/.test(text) && !(await isProgram(ctx, text)))
      throw new MusterError(
        "not-found",
        `Requires names ${text}, which is no workflow, skill or program. ${error.message}`,
      );
    return /^\p{Lu}[\p{L}\d.]*( |$)/u.test(text) ? { kind: "note", text } : command;
  }
}

async function isProgram({ env }: Context, name: string): Promise<boolean> {
  const folders = (env.variables.PATH ?? "").split(path.delimiter);
  const entries = await Promise.all(
    folders.map((folder) => entryAt(path.join(folder, name)).catch(() => null)),
  );
  return entries.some(Boolean);
}

export function warnOfPrerequisites({ input }: MeasurementDraft): string[] {
  return (input.prerequisites ?? []).flatMap((it) =>
    it.kind === "note"
      ? `Requires: "${truncate(it.text, 100)}" is no workflow or command, so Muster does not check it.`
      : [],
  );
}

/** A required workflow as a subject of its own. It keeps the approved models and access, and has its own limits. */
export function requiredDraft<Draft extends MeasurementDraft>(
  draft: Draft,
  {
    name,
    path: file,
    markdown: source,
    script,
    children,
    skill,
  }: Extract<Prerequisite, { kind: "workflow" }>,
): Draft {
  const markdown = source === null ? null : readWorkflowMd(source, name);
  const run = {
    ...draft.settings.run,
    // A search's models were chosen for the measured workflow, whose phases may have the same names.
    phaseModels: untunedModels(draft.settings.run),
    scriptPath: script?.path ?? null,
    deadlineMs: markdown?.constraints.timeoutMs ?? RUN_DEFAULTS.deadlineMs,
    maxTurns: markdown?.constraints.maxTurns ?? RUN_DEFAULTS.maxTurns,
  };
  return {
    ...draft,
    markdown,
    script: script && readStoredScript(script),
    text: { ...draft.text, name, path: file, format: markdown ? "markdown" : "script" },
    input: {
      ...draft.input,
      script,
      children,
      skill,
      args: undefined,
      prerequisites: [],
      commits: undefined,
    },
    settings: { ...draft.settings, run, cases: undefined, withoutSkill: false, categorizeWithModel: false },
  };
}
