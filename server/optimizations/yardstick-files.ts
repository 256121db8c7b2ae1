/** The files that define success, beside the workflow.md itself. A fix that changes one could pass by cheating. */
import path from "node:path";
import { isRecord, parseJson } from "@/server/core/json";
import { git, splitEntries, tryGit } from "@/server/platform/git";
import type { Command, MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { escapeRegex } from "@/server/definitions/workflow-md/typed-text";

export interface Yardsticks {
  /** Those of the commit, from the project's folder. */
  files: string[];
  /** What a file is part of. It also knows files that a fix adds to a named folder, or under a named path. */
  partOf(file: string): "verifier" | "fixtures" | null;
  /** The scripts of package.json that the verifier runs. One that does not exist is null. */
  scripts: Record<string, string | null>;
}

const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)\s+(?:(?:run|run-script|-\S+)\s+)*([\w:.-]+)/g;

export async function findYardsticks(
  directory: string,
  commit: string,
  { verify, fixtures }: MarkdownWorkflow,
): Promise<Yardsticks> {
  const all = splitEntries(await git(directory, ["ls-tree", "-r", "-z", "--name-only", commit]));
  const scripts = scriptsRunBy(verify, await readScripts(directory, commit));
  const named = [
    ...(verify ? namedBy(verify) : []),
    ...Object.values(scripts).flatMap((command) => namedBy({ kind: "shell", command: command ?? "" })),
  ];
  const patterns = named.flatMap((name) => patternOf(directory, name));
  const cells = new Set(
    fixtures.flatMap(({ values }) => Object.values(values).map((cell) => path.normalize(cell))),
  );
  const inputs = new Set(all.filter((file) => cells.has(file)));
  const partOf: Yardsticks["partOf"] = (file) =>
    patterns.some((pattern) => pattern.test(file)) ? "verifier" : inputs.has(file) ? "fixtures" : null;
  return { files: all.filter(partOf), partOf, scripts };
}

/** A phrase for each yardstick that `commit` changes, as in "the verifier (check.sh)". */
export async function changedYardstickFiles(
  directory: string,
  yardsticks: Yardsticks,
  { commit, files }: { commit: string; files: string[] },
): Promise<string[]> {
  const scripts = files.includes("package.json") ? await readScripts(directory, commit) : null;
  return [
    ...files.flatMap((file) => {
      const part = yardsticks.partOf(file);
      return part ? `the ${part} (${file})` : [];
    }),
    ...Object.entries(yardsticks.scripts)
      .filter(([name, command]) => scripts && (scripts.get(name) ?? null) !== command)
      .map(([name]) => `the verifier (the script "${name}" of package.json)`),
  ];
}

/** The paths that a command may mean. In a prompt, only words that look like paths count. */
export function namedBy(command: Command): string[] {
  if (command.kind === "agent") {
    const words = wordsOf(`${command.prompt} ${command.systemPrompt ?? ""}`);
    return words.map((word) => word.replace(/[.!?]+$/, "")).filter((word) => /[./]/.test(word));
  }
  const folders = [""];
  const text = command.command.replace(/\bcd\s+("[^"]*"|'[^']*'|[^\s;&|)]+)/g, (_all, folder: string) => {
    folders.push(path.join(folders.at(-1) ?? "", folder.replace(/^["']|["']$/g, "")));
    return "";
  });
  const modules = [...text.matchAll(/\s-m\s+([\w.]+)/g)].map(([, name = ""]) => name.replaceAll(".", "/"));
  const words = [
    ...wordsOf(text),
    ...modules.map((name) => `${name}.py`),
    ...(/\bmake\b/.test(text) ? ["Makefile", "makefile"] : []),
  ];
  return folders.flatMap((folder) =>
    words.map((word) => (path.isAbsolute(word) ? word : path.join(folder, word))),
  );
}

function wordsOf(text: string): string[] {
  const here = text.replace(/(?:\$PWD|\$\{PWD\}|\$\(pwd\))"?\//g, "./");
  const quoted = [...here.matchAll(/"([^"\n]+)"|'([^'\n]+)'|(\S*(?:\\ \S*)+)/g)].map((match) =>
    (match[1] ?? match[2] ?? match[3] ?? "").replaceAll("\\ ", " "),
  );
  return [...quoted, ...here.split(/[\s"'`;|&<>(),=:@]+/)].filter(Boolean);
}

/** A name stands for a file, a glob, or all that a folder holds. `.` and `*` alone would leave nothing to fix. */
function patternOf(directory: string, name: string): RegExp[] {
  const relative = path.relative(directory, path.resolve(directory, name));
  if (relative.startsWith("../") || !/[\p{L}\p{N}]/u.test(relative)) return [];
  const source = relative
    .split(/(\*\*\/|\*+|\$\{\w+\})/)
    .map((part, at) => (at % 2 === 0 ? escapeRegex(part) : part === "**/" ? "(?:.*/)?" : "[^/]*"))
    .join("");
  // A lone placeholder is no path.
  return /^\$\{\w+\}$/.test(relative) ? [] : [new RegExp(`^${source}(?:/|$|\\.[cm]?[jt]s$)`)];
}

function scriptsRunBy(verify: Command | null, all: Map<string, string>): Yardsticks["scripts"] {
  const found = new Map<string, string | null>();
  const commands = verify?.kind === "shell" ? [verify.command] : [];
  for (const command of commands) {
    for (const [, name = ""] of command.matchAll(RUNS_SCRIPT)) {
      for (const script of [`pre${name}`, name, `post${name}`].filter((script) => !found.has(script))) {
        found.set(script, all.get(script) ?? null);
        commands.push(all.get(script) ?? "");
      }
    }
  }
  return Object.fromEntries(found);
}

async function readScripts(directory: string, commit: string): Promise<Map<string, string>> {
  const manifest = parseJson(
    (await tryGit(directory, ["cat-file", "blob", `${commit}:./package.json`])) ?? "",
  );
  const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
  return new Map(Object.entries(scripts).map(([name, command]) => [name, String(command)]));
}
