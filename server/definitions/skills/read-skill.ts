/** One skill, in the format of the Agent Skills specification. It is read leniently, as other clients do. */
import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import { readDefinitionFile } from "@/server/definitions/workflows/definition-files";
import { type MarkdownFile, readFrontMatter } from "@/server/definitions/workflows/front-matter";
import { isInside } from "@/server/platform/paths";

const MAX_FILE_BYTES = 256 * 1024;
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;

const MAX_PARSED_KEPT = 500;

/** By their text. Parsing YAML is slow, and every agent and every plan of a library asks for all the skills. */
const parsed = new Map<string, MarkdownFile>();

export interface Skill {
  name: string;
  description: string;
  /** Its SKILL.md, from the project's root, with no symlink in it. */
  path: string;
  instructions: string;
  /** Its author lets only a person start it. */
  isManual: boolean;
}

/** The entry of a folder that has this name in any letter case. */
export async function findEntry(folder: string, lowerCaseName: string): Promise<string | null> {
  const entries = await fs.readdir(folder).catch(() => []);
  const name = entries.find((entry) => entry.toLowerCase() === lowerCaseName);
  return name === undefined ? null : path.join(folder, name);
}

/** `root` is the project's real folder. A repository can link to any file, which would then go to the provider. */
export async function readSkill(root: string, file: string): Promise<Skill> {
  const real = await fs.realpath(file).catch(() => file);
  if (!isInside(root, real))
    throw new MusterError("invalid-input", "It lies outside the project. Copy it into the project.");
  const { fields, body } = parse(await readDefinitionFile(real, { maxBytes: MAX_FILE_BYTES }));
  if (body === "" || body.includes("\0"))
    throw new MusterError("invalid-input", "It has no instructions. Write them below its front matter.");
  const text = (key: string): string => {
    const value = fields.get(key);
    return typeof value === "string" || typeof value === "number" ? oneLine(String(value)) : "";
  };
  const firstParagraph = body.split(/\n\s*\n/).find((part) => !/^#.*$/.test(part.trim())) ?? "";
  const description = [text("description") || oneLine(firstParagraph), text("whentouse")].join(" ").trim();
  return {
    name: truncate(text("name") || path.basename(path.dirname(file)), MAX_NAME_LENGTH),
    description: truncate(description, MAX_DESCRIPTION_LENGTH),
    path: path.relative(root, real),
    instructions: body,
    isManual: /^(true|yes)$/i.test(String(fields.get("disablemodelinvocation"))),
  };
}

function parse(text: string): MarkdownFile {
  const file = parsed.get(text) ?? readFrontMatter(text);
  if (parsed.size >= MAX_PARSED_KEPT) parsed.clear();
  parsed.set(text, file);
  return file;
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
