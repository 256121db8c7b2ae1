import type { Json } from "@/server/core/json";
import type { SharedText } from "@/server/core/share-view";
import type { Excerpt } from "@/server/runs/excerpt";
import { escapeRegex } from "@/server/definitions/workflow-md/typed-text";
import { isSecretName, MASK, maskSecretShapes } from "./secret-shapes";

/** A shorter value, such as the key "none" of a local server, would be masked in every sentence. */
const MIN_SECRET_LENGTH = 6;
/** A secret that was cut short, as in a label, is still known by this much of its start. */
const SECRET_START_LENGTH = 8;
const MAX_DEPTH = 50;

const PATH_START = String.raw`(?:(?<![\w./~:\\<\]-])|(?<=\\[nrt])|(?<=file://)|(?<=\w:)(?!//))`;
const PATH_PART = String.raw`[^\s/\\"'\x60<>|()[\]{},;:]`;
const POSIX_PATH = `~?(?:/${PATH_PART}+)+`;
const WINDOWS_PATH = String.raw`(?:[A-Za-z]:|\\{2,4}\w+)(?:(?:/|\\{1,2})${PATH_PART}+)+`;
const ABSOLUTE_PATH = new RegExp(`${PATH_START}(?:${POSIX_PATH}|${WINDOWS_PATH})`, "g");
/** A path under any other first folder, and with no file at its end, is taken for a route such as /api/users. */
const SYSTEM_PATH =
  /^(?:~|[A-Za-z]:|\\|\/(?:home|Users|root|tmp|var|etc|opt|usr|mnt|srv|private|Volumes|media|work|workspaces?|builds|nix|run|proc|data|Library|Applications)\/)/;

export interface Private {
  secrets: string[];
  /** The project's folders. A path inside one is shown from there. */
  roots: string[];
  /** Other folders, whose names can hold spaces that hide them from the pattern of a path. */
  folders: string[];
}

/** Takes secrets and absolute paths out of whatever a share link shows. */
export class Masker {
  private readonly secrets: RegExp | null;
  private readonly roots: RegExp | null;
  private readonly folders: RegExp | null;

  constructor({ secrets, roots, folders }: Private) {
    const known = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
    const spellings = known.flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret.toWellFormed()),
    ]);
    const cutShort = known.map(
      (secret) => `${escapeRegex(secret.slice(0, SECRET_START_LENGTH))}\\S{0,200}?…`,
    );
    this.secrets = anyOf([...literals(spellings), ...cutShort]);
    const asFolders = (paths: string[]): string[] =>
      literals(paths.filter(({ length }) => length > 1)).map((path) => `${PATH_START}${path}(?![\\w-])`);
    this.roots = anyOf(asFolders(roots));
    this.folders = anyOf(asFolders(folders));
  }

  text(text: string): string {
    const replace = (from: string, pattern: RegExp | null, by: string): string =>
      pattern ? from.replace(pattern, by) : from;
    const placed = replace(replace(replace(text, this.secrets, MASK), this.roots, "."), this.folders, "~");
    return maskSecretShapes(placed.replace(ABSOLUTE_PATH, maskPath));
  }

  excerpt({ value, fullLength }: Excerpt): SharedText {
    // The cut may have fallen inside a secret, whose start no pattern would know.
    const whole = fullLength !== null && typeof value === "string" ? withoutLastWord(value) : value;
    return { value: this.json(whole, 0, false), fullLength };
  }

  private json(value: Json, depth: number, isSecret: boolean): Json {
    if (value === null || typeof value === "boolean") return value;
    if (isSecret && typeof value !== "object") return MASK;
    if (typeof value === "number") return value;
    if (typeof value === "string") return this.text(value);
    if (depth >= MAX_DEPTH) return "…";
    if (Array.isArray(value)) return value.map((item) => this.json(item, depth + 1, isSecret));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.text(key),
        this.json(item, depth + 1, isSecret || isSecretName(key)),
      ]),
    );
  }
}

/** Longest first, so that a text that starts with another is matched whole. */
function literals(texts: string[]): string[] {
  return [...new Set(texts)].sort((first, second) => second.length - first.length).map(escapeRegex);
}

function anyOf(patterns: string[]): RegExp | null {
  return patterns.length === 0 ? null : new RegExp(patterns.join("|"), "g");
}

/** Keeps the name of a file, which tells a reader what was meant and nothing about the machine. */
function maskPath(path: string): string {
  const parts = path.split(/[/\\]+/).slice(1);
  const last = parts.at(-1) ?? "";
  const isFile = /\.[A-Za-z]\w{0,7}\.?$/.test(last);
  if (!SYSTEM_PATH.test(path) && !(isFile && parts.length > 1 && path.startsWith("/"))) return path;
  return isFile && (parts.length > 2 || path.startsWith("~")) ? `[path]/${last}` : "[path]";
}

function withoutLastWord(text: string): string {
  return `${text.slice(0, -200)}${text.slice(-200).replace(/[\w+/=.…-]+$/, "")}…`;
}
