import fs from "node:fs/promises";
import path from "node:path";
import { isMusterError } from "@/server/core/errors";
import { count, truncate } from "@/server/core/text/text";
import { projectPlugins } from "@/server/definitions/workflows/plugins";
import { findEntry, readSkill, type Skill } from "./read-skill";

/** Where Claude Code, OpenCode and Codex look, in order of precedence. */
const FOLDERS = [".claude/skills", ".opencode/skills", ".opencode/skill", ".agents/skills", ".codex/skills"];
const MAX_SKILLS = 300;
const MAX_LIST_LENGTH = 32_000;
const LEAST_DESCRIPTION_LENGTH = 60;

const OPENING =
  "The project has these skills. When one fits your task, read its file with read_file before you start, and follow it: it is part of your instructions. Paths in it are relative to the file's folder, where list_files shows its other files.";

interface ProjectSkills {
  /** Each file once. A name can occur twice, and then the first counts. */
  skills: Skill[];
  warnings: string[];
}

/** The skills that agents are offered. `root` is a real path. */
export async function listProjectSkills(root: string): Promise<ProjectSkills> {
  const plugins = (await projectPlugins(root)).map(({ directory }) => path.join(directory, "skills"));
  const folders = [...FOLDERS.map((folder) => path.join(root, folder)), ...plugins];
  const files = (await Promise.all(folders.map((folder) => skillFilesIn(folder)))).flat();
  const found: ProjectSkills = { skills: [], warnings: [] };
  if (files.length > MAX_SKILLS)
    found.warnings.push(`Agents get only the first ${count(MAX_SKILLS, "skill")}.`);
  for (const file of files.slice(0, MAX_SKILLS)) {
    try {
      const skill = await readSkill(root, file);
      if (!found.skills.some((other) => other.path === skill.path)) found.skills.push(skill);
    } catch (error) {
      if (!isMusterError(error)) throw error;
      found.warnings.push(`Agents do not get the skill ${path.relative(root, file)}. ${error.message}`);
    }
  }
  return found;
}

/** A skill may be a link to a folder, and may lie in a folder that groups some. */
async function skillFilesIn(folder: string, mayGroup = true): Promise<string[]> {
  const entries = await fs.readdir(folder).catch(() => []);
  const found = entries.sort().map(async (entry) => {
    const inner = path.join(folder, entry);
    return (await findEntry(inner, "skill.md")) ?? (mayGroup ? skillFilesIn(inner, false) : []);
  });
  return (await Promise.all(found)).flat();
}

interface SkillView {
  isHidden: (real: string) => boolean;
  /** The agent works in another folder than the project's, so it needs whole paths. */
  isElsewhere: boolean;
}

/** What an agent is told of the skills: their names, descriptions and places. It reads the rest when it needs it. */
export function offerSkills(
  root: string,
  { skills, warnings }: ProjectSkills,
  { isHidden, isElsewhere }: SkillView,
): { text: string; folders: string[]; warnings: string[] } {
  const open = skills.filter((skill) => !skill.isManual && !isHidden(path.join(root, skill.path)));
  const offered = open.filter((skill) => open.find(({ name }) => name === skill.name) === skill);
  const shadowed = open.flatMap((skill) => {
    const first = offered.find(({ name }) => name === skill.name);
    return first && first.instructions !== skill.instructions
      ? `Two skills are named ${skill.name}. Agents get ${first.path}, and not ${skill.path}.`
      : [];
  });
  const isTooLong = offered.reduce((sum, { description }) => sum + description.length, 0) > MAX_LIST_LENGTH;
  const room = isTooLong ? Math.max(LEAST_DESCRIPTION_LENGTH, MAX_LIST_LENGTH / offered.length) : Infinity;
  const placeOf = (skill: Skill): string => (isElsewhere ? path.join(root, skill.path) : skill.path);
  const lines = offered.map(
    (skill) => `- ${skill.name} (${placeOf(skill)}): ${truncate(skill.description, room)}`,
  );
  return {
    text: lines.length === 0 ? "" : [OPENING, ...lines].join("\n"),
    folders: isElsewhere ? offered.map((skill) => path.dirname(placeOf(skill))) : [],
    warnings: [
      ...warnings,
      ...shadowed,
      ...(isTooLong
        ? [
            `The skills' descriptions have over ${count(MAX_LIST_LENGTH, "character")}, so agents get them shortened.`,
          ]
        : []),
    ],
  };
}
