/** The files that define success, beside the workflow.md itself. A fix that changes one could pass by cheating. */
import path from "node:path";
import { isRecord, parseJson } from "@/server/core/json";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { tryGit } from "@/server/platform/git";
import type { Command, MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { escapeRegex } from "@/server/definitions/workflow-md/typed-text";
import { namedBy, scriptsRunBy } from "./command-words";
import { followLoads, loadsOf, openTree, type Tree } from "./loaded-files";
import { namedMatcher } from "./may-edit";

export interface Yardsticks {
  /** Those of the commit, from the project's folder. */
  files: string[];
  /** What a file is part of. It also knows files that a fix adds to a named folder, or under a named path. */
  partOf: (file: string) => "verifier" | "fixtures" | null;
  /** The scripts of package.json that the verifier runs. One that does not exist is null. */
  scripts: Record<string, string | null>;
  /** What the verifier loads and is also the code under test. A fix may change these, and is then flagged. */
  shared: string[];
  /** What the Run Command names, and so has to go on naming. */
  task: string[];
}

/** The files and folders that hold a skill's cases and their inputs. A workflow's own file is compared by its parts. */
export function skillTestsOf({ input: { skill }, text }: Pick<MeasurementDraft, "input" | "text">): string[] {
  if (!skill) return [];
  const beside = skill.folders.flatMap((folder) => [
    path.join(folder, "evals"),
    path.join(folder, "workflow.md"),
  ]);
  return [...beside, ...Object.values(skill.inputs)].filter(
    (file) => file.toLowerCase() !== text.path?.toLowerCase(),
  );
}

export async function findYardsticks(
  directory: string,
  commit: string,
  markdown: MarkdownWorkflow,
  { mayEdit = [], skillTests = [] }: { mayEdit?: readonly string[]; skillTests?: string[] } = {},
): Promise<Yardsticks> {
  const { verify, fixtures, subject } = markdown;
  const tree = await openTree(directory, commit);
  const all = [...tree.files];
  const known = await readScripts(directory, commit);
  const patterns = namesIn(verify, known).flatMap((name) => patternOf(directory, name));
  const isNamed = (file: string): boolean => patterns.some((pattern) => pattern.test(file));
  const { own, shared } = await findLoaded(tree, markdown, known, all.filter(isNamed), namedMatcher(mayEdit));
  const cells = new Set(
    fixtures.flatMap(({ values }) => Object.values(values).map((cell) => path.normalize(cell))),
  );
  const inputs = new Set(all.filter((file) => cells.has(file)));
  const isCase = (file: string): boolean =>
    inputs.has(file) ||
    skillTests.some((test) => `${file}/`.toLowerCase().startsWith(`${test.toLowerCase()}/`));
  const partOf: Yardsticks["partOf"] = (file) =>
    isNamed(file) || own.has(file) ? "verifier" : isCase(file) ? "fixtures" : null;
  const task = subject.kind === "shell" ? namedBy(subject).filter((name) => tree.files.has(name)) : [];
  return { files: all.filter(partOf), partOf, scripts: scriptsRunBy(verify, known), shared, task };
}

/**
 * A verifier often loads the very code that needs the fix, so what the task loads too is not the verifier's own. Nor
 * is a file that a person has opened to the fixer, unless it is sourced or is code that lies beside its loader.
 */
async function findLoaded(
  tree: Tree,
  { verify, subject, setup, rebuild }: MarkdownWorkflow,
  scripts: Map<string, string>,
  named: string[],
  isOpened: (file: string) => boolean,
): Promise<{ own: Set<string>; shared: string[] }> {
  const inline = verify?.kind === "shell" ? loadsOf(tree, "", verify.command) : [];
  const sourced = inline.filter(({ how }) => how === "sourced").map(({ file }) => file);
  const roots = [...named, ...sourced];
  if (roots.length === 0) return { own: new Set(), shared: [] };
  const filesOf = (command: Command | null): string[] =>
    loadsOf(
      tree,
      "",
      namesIn(command, scripts)
        .map((name) => `"${name}"`)
        .join(" "),
    ).map(({ file }) => file);
  const script = subject.kind === "script" ? [path.normalize(subject.script)] : [];
  const run = subject.kind === "shell" || subject.kind === "agent" ? filesOf(subject) : script;
  const task = await followLoads(tree, [...run, ...filesOf(setup), ...filesOf(rebuild)], () => true);
  const surely = await followLoads(
    tree,
    roots,
    ({ file, how, isBeside }) =>
      !task.has(file) && (how === "sourced" || (how === "named" && isBeside && run.length > 0)),
  );
  const loaded = await followLoads(tree, roots, ({ how }) => how !== "hinted");
  const shared = [...loaded].filter((file) => !surely.has(file) && (task.has(file) || isOpened(file)));
  return { own: new Set([...loaded].filter((file) => !shared.includes(file))), shared };
}

function namesIn(command: Command | null, scripts: Map<string, string>): string[] {
  const lines = Object.values(scriptsRunBy(command, scripts));
  return [
    ...(command ? namedBy(command) : []),
    ...lines.flatMap((line) => namedBy({ kind: "shell", command: line ?? "" })),
  ];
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

async function readScripts(directory: string, commit: string): Promise<Map<string, string>> {
  const manifest = parseJson(
    (await tryGit(directory, ["cat-file", "blob", `${commit}:./package.json`])) ?? "",
  );
  const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
  return new Map(Object.entries(scripts).map(([name, command]) => [name, String(command)]));
}
