/** Follows what a commit's scripts source, import and name. It reads words, so a path that code computes is missed. */
import path from "node:path";
import { git, splitEntries, tryGit } from "@/server/platform/git";
import { withoutComments, wordsOf } from "./command-words";

const MAX_READ_FILES = 300;
const MAX_READ_LENGTH = 200_000;

const CODE = /(?:\.(?:(?:ba|z)?sh|[cm]?[jt]sx?|py|rb|mk)|(?:^|\/)[^./]+)$/;
const ENDINGS = [".js", ".mjs", ".cjs", ".ts", ".py", ".rb", "/index.js", "/index.ts", "/__init__.py"];
const SOURCES = /(?:^|[;&|({]|\b(?:then|do|else)\b)[ \t]*(?:source|\.)[ \t]+(.+)/gm;
const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]+)/gm;
/** As in `$(dirname "$0")/` and `${ROOT}/`. */
const COMPUTED_FOLDER = /^[^;]*?(?:[)}`]|\$\w+)"?\//;

export interface Tree {
  /** From the project's folder. */
  files: Set<string>;
  /** Empty for a file that is not code, and once too many have been read. */
  read(file: string): Promise<string>;
}

export interface Load {
  file: string;
  /** `hinted`: a word is the file's name without its ending. A `sourced` file need not exist yet. */
  how: "sourced" | "named" | "hinted";
  /** It is code in its loader's folder. */
  isBeside: boolean;
}

export function isCode(file: string): boolean {
  return CODE.test(file);
}

export async function openTree(directory: string, commit: string): Promise<Tree> {
  const files = new Set(splitEntries(await git(directory, ["ls-tree", "-r", "-z", "--name-only", commit])));
  const texts = new Map<string, string>();
  async function read(file: string): Promise<string> {
    if (!texts.has(file) && files.has(file) && CODE.test(file) && texts.size < MAX_READ_FILES) {
      const text = await tryGit(directory, ["cat-file", "blob", `${commit}:./${file}`]);
      texts.set(file, (text ?? "").slice(0, MAX_READ_LENGTH));
    }
    return texts.get(file) ?? "";
  }
  return { files, read };
}

/** `roots`, and all that they load through the steps that `follows` accepts. */
export async function followLoads(
  tree: Tree,
  roots: string[],
  follows: (load: Load) => boolean,
): Promise<Set<string>> {
  const reached = new Set(roots);
  for (const loader of reached) {
    for (const load of loadsOf(tree, loader, await tree.read(loader)))
      if (follows(load)) reached.add(load.file);
  }
  return reached;
}

/** A path may start at the loader's folder or at the project's, where commands run. */
export function loadsOf({ files }: Tree, loader: string, source: string): Load[] {
  const folder = path.dirname(loader);
  const text = withoutComments(source);
  const placesOf = (name: string): string[] => [path.join(folder, name), path.join(".", name)];
  const existing = (names: string[]): string[] => names.flatMap(placesOf).filter((file) => files.has(file));
  const withEndings = (name: string): string[] => ENDINGS.map((ending) => name.replace(/\.js$/, "") + ending);

  const words = [...new Set(wordsOf(text))];
  const imported = [...words.filter((word) => word.startsWith(".")), ...pythonModules(text)];
  const found = {
    sourced: sourcedNames(text).flatMap((name) =>
      existing([name]).length > 0 ? existing([name]) : placesOf(name),
    ),
    named: existing([...words, ...imported.flatMap(withEndings)]),
    hinted: existing(words.flatMap(withEndings)),
  };
  return (["sourced", "named", "hinted"] as const).flatMap((how) =>
    found[how].map((file) => ({ file, how, isBeside: CODE.test(file) && path.dirname(file) === folder })),
  );
}

function sourcedNames(text: string): string[] {
  return [...text.matchAll(SOURCES)].flatMap(([, rest = ""]) => {
    const [, quoted, bare] = /^["']([^"']+)|^([^\s"';&|)]+)/.exec(rest.replace(COMPUTED_FOLDER, "")) ?? [];
    const name = quoted ?? bare;
    return name && !name.includes("=") ? name : [];
  });
}

function pythonModules(text: string): string[] {
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, from, list = ""]) => {
    const names = list.split(",").map((name) => name.trim().split(/\s/)[0] ?? "");
    const modules = from === undefined ? names : [from, ...names.map((name) => `${from}.${name}`)];
    return modules.map((name) => name.replaceAll(".", "/"));
  });
}
