/** Which skill a workflow measures, and where a skill's cases are. */
import fs from "node:fs/promises";
import path from "node:path";
import { glob } from "tinyglobby";
import { z } from "zod";
import { isMusterError, MusterError } from "@/server/core/errors";
import { storedObject } from "@/server/core/stored";
import { truncate } from "@/server/core/text/text";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { PROJECT_WALK, readDefinitionFile } from "@/server/definitions/workflows/definition-files";
import { entryAt, isInside } from "@/server/platform/paths";
import { listProjectSkills } from "./project-skills";
import { findEntry, readSkill, type Skill } from "./read-skill";

const NAMES_LISTED = 30;
const SKILL_TESTS = ["evals", "workflow.md"];

/** A skill as a measurement pins it. Paths are from the project's root. */
export const pinnedSkillSchema = storedObject({
  name: z.string(),
  path: z.string(),
  instructions: z.string(),
  /** Every folder that has a skill of this name. */
  folders: z.array(z.string()),
  /** Its evals folders and workflow.md files, as they are spelled. */
  tests: z.array(z.string()).default([]),
  /** Where each input file of its cases is, by the path that its evals give. */
  inputs: z.record(z.string(), z.string()),
});
export type PinnedSkill = z.infer<typeof pinnedSkillSchema>;

export function isEvalsFile(file: string): boolean {
  return /(^|\/)evals\/evals\.json$/i.test(file);
}

/** The folder that a workflow.md lies in, or the skill's folder for an evals.json. */
export function folderOfCases(file: string): string {
  return path.dirname(isEvalsFile(file) ? path.dirname(file) : file);
}

/** A folder's workflow.md, or else its evals. */
export async function casesFileIn(folder: string): Promise<string | null> {
  const evals = await findEntry(folder, "evals");
  return (await findEntry(folder, "workflow.md")) ?? (evals && findEntry(evals, "evals.json"));
}

export function withoutCases(folder: string): MusterError {
  return new MusterError(
    "invalid-workflow",
    `The skill in ${folder} has no cases to measure it with. Put an evals/evals.json or a workflow.md beside its SKILL.md.`,
  );
}

/** The skill that a workflow's prompt runs with: the one that it names, or the one that it lies beside. */
export async function pinSkill(
  directory: string,
  { subject, fixtures }: MarkdownWorkflow,
  file: string | null,
): Promise<PinnedSkill | undefined> {
  if (subject.kind !== "agent") return undefined;
  const root = await fs.realpath(directory);
  const beside = file === null ? null : await skillBeside(root, folderOfCases(file));
  // A workflow.md at a skill's top is that skill's. Any other may be there for another purpose.
  const isOwn = file !== null && (isEvalsFile(file) || path.basename(file).toLowerCase() === "workflow.md");
  if (subject.skill === undefined && !(beside && isOwn)) return undefined;
  const { skills } = await listProjectSkills(root);
  const near = beside === null ? null : await readNamed(root, beside);
  const wanted = subject.skill ?? "";
  const isNear = near && (wanted === "" || isEvalsFile(file ?? "") || isNamed(near, wanted));
  const skill = isNear ? near : await findSkill(root, skills, wanted);
  const folder = path.dirname(skill.path);
  const namesakes = skills.filter(({ name }) => name === skill.name).map((it) => path.dirname(it.path));
  const inputs = [...new Set(fixtures.flatMap(({ files = [] }) => files))].map(
    async (name) => [name, await findInput(root, folder, name)] as const,
  );
  const folders = [...new Set([folder, ...namesakes])];
  const tests = folders.flatMap((it) => SKILL_TESTS.map((name) => findEntry(path.join(root, it), name)));
  return {
    ...{ name: skill.name, path: skill.path, instructions: skill.instructions },
    folders,
    tests: (await Promise.all(tests)).flatMap((test) => (test === null ? [] : path.relative(root, test))),
    inputs: Object.fromEntries(await Promise.all(inputs)),
  };
}

/**
 * A teammate's command gives a path of their own checkout, whose end is a path in the project. Where that checkout
 * is on this machine too, only the same text counts as the same skill.
 */
async function skillBeside(root: string, folder: string): Promise<string | null> {
  const found = await findEntry(path.resolve(root, folder), "skill.md");
  if (!path.isAbsolute(folder) || isInside(root, folder) || (!found && (await entryAt(folder)))) return found;
  const steps = path.resolve(folder).split(path.sep);
  for (let start = 1; start < steps.length; start++) {
    const file = await findEntry(path.join(root, ...steps.slice(start)), "skill.md");
    if (file && (!found || (await readDefinitionFile(file)) === (await readDefinitionFile(found))))
      return file;
  }
  return found;
}

/** By its name, its folder's name, or its path. */
async function findSkill(root: string, offered: Skill[], wanted: string): Promise<Skill> {
  const known = offered.find((skill) => isNamed(skill, wanted));
  if (known) return known;
  const asPath = path.resolve(root, wanted.replace(/(^|\/)skill\.md$/i, ""));
  const file = isInside(root, asPath) ? await findEntry(asPath, "skill.md") : null;
  if (file) return readNamed(root, file);
  const all = [...offered];
  for (const other of (await glob("**/skill.md", { cwd: root, absolute: true, ...PROJECT_WALK })).sort()) {
    const skill = await readSkill(root, other).catch(() => null);
    if (skill && isNamed(skill, wanted)) return skill;
    if (skill) all.push(skill);
  }
  const names = [...new Set(all.map(({ name }) => name))].slice(0, NAMES_LISTED);
  const choices =
    names.length > 0
      ? `These exist: ${names.join(", ")}.`
      : "A skill is a folder of the project with a SKILL.md.";
  throw new MusterError("not-found", `The project has no skill "${truncate(wanted, 200)}". ${choices}`);
}

function isNamed({ name, path: file }: Skill, wanted: string): boolean {
  const given = wanted.toLowerCase().replace(/^[/$](?=[^/]+$)/, "");
  return [name, path.basename(path.dirname(file))].some((own) => own.toLowerCase() === given);
}

async function readNamed(root: string, file: string): Promise<Skill> {
  return readSkill(root, file).catch((error: unknown) => {
    if (!isMusterError(error)) throw error;
    throw new MusterError(error.code, `The skill ${file} cannot be measured. ${error.message}`);
  });
}

/** The convention counts from the skill's folder. Some authors count from evals/, or from the project's root. */
async function findInput(root: string, folder: string, name: string): Promise<string> {
  for (const base of [folder, path.join(folder, "evals"), path.join(folder, "evals", "files"), ""]) {
    const file = path.resolve(root, base, name.replaceAll("\\", "/"));
    if (file !== root && isInside(root, file) && (await entryAt(file).catch(() => null)))
      return path.relative(root, file);
  }
  throw new MusterError(
    "invalid-workflow",
    `An eval needs the file ${truncate(name, 200)}, which is not in ${folder}. Add it, or take it out of "files".`,
  );
}
