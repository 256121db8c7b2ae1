import fs from "node:fs/promises";
import path from "node:path";
import { lostCharacterWarnings } from "@/server/core/text/lost-characters";
import { count, normalizeFileText, truncate } from "@/server/core/text/text";
import { listDefinitionFiles } from "@/server/definitions/workflows/definition-files";
import { readFrontMatter } from "@/server/definitions/workflows/front-matter";
import { decodeText } from "@/server/platform/decode-text.mjs";
import type { Environment } from "@/server/platform/environment";
import { splitEntries, tryGit } from "@/server/platform/git";
import { isInside } from "@/server/platform/paths";
import { hiddenMatcher } from "@/server/projects/files/match-hidden.mjs";
import { type FileScope, hiddenIn } from "@/server/projects/files/workspace-paths";
import { readInstructionSyntax } from "./instruction-syntax";
import { listProjectSkills, offerSkills } from "@/server/definitions/skills/project-skills";
import { findEntry } from "@/server/definitions/skills/read-skill";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_LENGTH = 64_000;
const MAX_FILES = 200;
const MAX_IMPORT_HOPS = 4;
const MAX_LISTED = 50;

export interface ProjectInstructions {
  /** For a system prompt. Empty when the project has none. */
  text: string;
  /** What agents do not get, for the plan. */
  warnings: string[];
  /** The folders of the skills, when they are not in the one that the agent works in. */
  skillFolders: string[];
}

interface InstructionFile {
  /** From the project's root. */
  name: string;
  text: string;
  /** The globs of a rule that holds only for some files. */
  scope: string[];
  /** The real paths of the files that it imports. */
  imported: string[];
}

/** AGENTS.md or CLAUDE.md, what Claude Code loads beside that, the files that they import, and the list of skills. */
export async function readProjectInstructions(
  env: Environment,
  directory: string,
  {
    isElsewhere = false,
    ...workspace
  }: Pick<FileScope["workspace"], "hidden" | "grants"> & { isElsewhere?: boolean } = {},
): Promise<ProjectInstructions> {
  const root = await fs.realpath(directory).catch(() => null);
  if (root === null) return { text: "", warnings: [], skillFolders: [] };
  const isHidden = hiddenMatcher(root, await hiddenIn(env, root, workspace));
  const reader = new InstructionReader(root, await fs.realpath(env.home).catch(() => env.home), isHidden);
  await reader.addRootFile();
  await reader.add(await findEntry(path.join(root, ".claude"), "claude.md"));
  await reader.add(await findEntry(root, "claude.local.md"));
  for (const rule of await listDefinitionFiles(path.join(root, ".claude", "rules"), "**/*.md"))
    await reader.add(rule);

  const { files, warnings } = reader;
  const { sections, unfinished } = fitSections([...files.values()]);
  if (unfinished.length > 0) {
    warnings.push(
      `The instruction files have over ${count(MAX_LENGTH, "character")}. Agents are told to read the rest themselves: ${listed(unfinished)}.`,
    );
    sections.push(
      `These files have more instructions than fit here. Read those that apply: ${listed(unfinished)}`,
    );
  }
  const nested = await nestedInstructionFiles(root);
  if (nested.length > 0)
    sections.push(`Before you work in the folder of one of these files, read it: ${listed(nested)}`);
  const skills = offerSkills(root, await listProjectSkills(root), { isHidden, isElsewhere });
  return {
    text: [...sections, skills.text].filter(Boolean).join("\n\n"),
    warnings: [...warnings, ...skills.warnings],
    skillFolders: skills.folders,
  };
}

class InstructionReader {
  /** By real path, so that a file counts once however many links and imports lead to it. */
  readonly files = new Map<string, InstructionFile>();
  readonly warnings: string[] = [];

  constructor(
    private readonly root: string,
    private readonly dataFolder: string,
    private readonly isHidden: (real: string) => boolean,
  ) {}

  /** Projects that have both keep the same rules in each, unless CLAUDE.md builds on AGENTS.md. */
  async addRootFile(): Promise<void> {
    const agents = await this.add(await findEntry(this.root, "agents.md"));
    const claudePath = await findEntry(this.root, "claude.md");
    const claude = agents?.text
      ? await new InstructionReader(this.root, this.dataFolder, this.isHidden).add(claudePath)
      : null;
    if (!agents?.text || claude?.imported.includes(path.join(this.root, agents.name))) {
      await this.add(claudePath);
    } else if (
      claude?.text &&
      claude.text !== agents.text &&
      !this.files.has(path.join(this.root, claude.name))
    ) {
      this.warnings.push(
        `Agents get ${agents.name}, and not ${claude.name}. To give them both, add the line @${agents.name} to ${claude.name}.`,
      );
    }
  }

  async add(given: string | null, hops = 0): Promise<InstructionFile | null> {
    const real = given === null ? null : await this.locate(given);
    if (real === null) return null;
    const known = this.files.get(real);
    if (known) return known;
    const source = await this.read(real);
    if (source === null) return null;
    const { fields, body } = readFrontMatter(source);
    const whole = fields.size > 0 ? body : source;
    // Parsing is slow, so it covers no more than can fit.
    const { text, imports } = await readInstructionSyntax(whole.slice(0, MAX_LENGTH));
    const scope = [fields.get("paths")].flat().filter((glob) => typeof glob === "string");
    const file: InstructionFile = {
      name: path.relative(this.root, real),
      text: (text + whole.slice(MAX_LENGTH)).trim(),
      scope,
      imported: [],
    };
    this.files.set(real, file);
    for (const name of hops < MAX_IMPORT_HOPS ? new Set(imports) : []) {
      const found = await this.addImport(path.dirname(real), name, hops + 1);
      if (found) file.imported.push(path.join(this.root, found.name));
    }
    return file;
  }

  private async addImport(folder: string, name: string, hops: number): Promise<InstructionFile | null> {
    const bare = name.replace(/#.*|[.,;:!?)]{1,5}$/, "");
    if (name.startsWith("~/")) return this.leaveOut(bare, "it lies outside the project");
    return this.add(path.resolve(folder, bare), hops);
  }

  /** A repository could link to or import a file of the user's, which would then go to the provider. */
  private async locate(given: string): Promise<string | null> {
    const { root, dataFolder } = this;
    const real = await fs.realpath(given).catch(() => null);
    if (real === null || this.isHidden(real) || !(await fs.stat(real).catch(() => null))?.isFile())
      return null;
    const isClosed = isInside(root, dataFolder) && isInside(dataFolder, real);
    const isOwn =
      isInside(root, real) && !isClosed && !path.relative(root, real).split(path.sep).includes(".git");
    return isOwn ? real : this.leaveOut(path.relative(root, given), "it lies outside the project");
  }

  private async read(real: string): Promise<string | null> {
    const name = path.relative(this.root, real);
    if (this.files.size >= MAX_FILES) return this.leaveOut(name, `there are over ${MAX_FILES} such files`);
    try {
      if ((await fs.stat(real)).size > MAX_FILE_BYTES) return this.leaveOut(name, "it is over 4 MB");
      const text = normalizeFileText(decodeText(await fs.readFile(real)));
      if (text.includes("\0")) return this.leaveOut(name, "it is not text");
      this.warnings.push(...lostCharacterWarnings(text).map((warning) => `${name}: ${warning}`));
      return text;
    } catch {
      return this.leaveOut(name, "it cannot be read");
    }
  }

  private leaveOut(name: string, reason: string): null {
    if (this.warnings.length < MAX_LISTED)
      this.warnings.push(`Agents do not get the instructions in ${name}, because ${reason}.`);
    return null;
  }
}

/** Rules for some files come last, so that they are the first to be cut. */
function fitSections(files: InstructionFile[]): { sections: string[]; unfinished: string[] } {
  const sections: string[] = [];
  const unfinished: string[] = [];
  let room = MAX_LENGTH;
  const isScoped = (file: InstructionFile): number => Number(file.scope.length > 0);
  for (const { name, text, scope } of files.toSorted((first, second) => isScoped(first) - isScoped(second))) {
    const only = scope.length > 0 ? `, only for work on ${scope.join(", ")}` : "";
    if (text && room > 0)
      sections.push(`The project's instructions, from ${name}${only}:\n\n${truncate(text, room)}`);
    if (text.length > room) unfinished.push(name);
    room = Math.max(0, room - text.length);
  }
  return { sections, unfinished };
}

/** Claude Code and OpenCode load these when an agent comes to their folder. */
async function nestedInstructionFiles(root: string): Promise<string[]> {
  const patterns = [":(icase)*/AGENTS.md", ":(icase)*/CLAUDE.md", ":(exclude).claude"];
  return splitEntries((await tryGit(root, ["ls-files", "-z", "--", ...patterns])) ?? "");
}

function listed(names: string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.slice(0, MAX_LISTED).join(", ") + more;
}
