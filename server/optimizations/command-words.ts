/** What a command refers to, as far as its words tell. Nothing here runs it, so each answer is a guess. */
import path from "node:path";
import type { Command } from "@/server/definitions/workflow-md/markdown-workflow";

const BEFORE_PROGRAM = /^(?:|\w+=.*|[!{}]|if|then|elif|else|fi|while|until|do|done|exec|env|time)$/;
const WRAPPER = /^(?:timeout|nice|nohup|stdbuf|xvfb-run)$/;
/** A wrapper, or one of its own arguments. */
const WRAPPING = /^(?:timeout|nice|nohup|stdbuf|xvfb-run|env|\w+=.*|-.*|[\d.]+[smhd]?)$/;
const TAKES_OPERAND =
  /^(?:(?:ba|da|z)?sh|node|deno|bun|tsx|python[\d.]*|ruby|perl|php|npm|npx|pnpm|yarn|uv|make|exit)$/;
const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)\s+(?:(?:run|run-script|-\S+)\s+)*([\w:.-]+)/g;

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

export function wordsOf(text: string): string[] {
  const here = text.replace(/(?:\$PWD|\$\{PWD\}|\$\(pwd\))"?\//g, "./");
  const quoted = [...here.matchAll(/"([^"\n]+)"|'([^'\n]+)'|(\S*(?:\\ \S*)+)/g)].map((match) =>
    (match[1] ?? match[2] ?? match[3] ?? "").replaceAll("\\ ", " "),
  );
  return [...quoted, ...here.split(/[\s"'`;|&<>(),=:@]+/)].filter(Boolean);
}

/** The scripts of package.json that a command runs, and those that they run. One that does not exist is null. */
export function scriptsRunBy(first: Command | null, all: Map<string, string>): Record<string, string | null> {
  const found = new Map<string, string | null>();
  const commands = first?.kind === "shell" ? [first.command] : [];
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

/** The first word of each simple command, past variables and keywords. */
export function programsOf(command: string): string[] {
  return simpleCommandsOf(command).flatMap((words) => words[0] ?? []);
}

/** What each simple command runs, past any wrapper. For an interpreter or a task runner, that includes its operand. */
export function invocationsOf(command: string): string[] {
  return simpleCommandsOf(command).flatMap((words) => {
    const start = WRAPPER.test(words[0] ?? "") ? words.findIndex((word) => !WRAPPING.test(word)) : 0;
    const [file, ...rest] = start < 0 ? [] : words.slice(start);
    if (file === undefined) return [];
    const program = path.basename(file);
    if (!TAKES_OPERAND.test(program)) return path.normalize(file);
    const operand = rest.find((word) => !/^(?:-.*|run|run-script|exec)$/.test(word));
    return operand === undefined ? program : `${program} ${path.normalize(operand)}`;
  });
}

function simpleCommandsOf(command: string): string[][] {
  return withoutComments(command)
    .replace(/\\\n/g, " ")
    .replace(/"[^"]*"|'[^']*'/g, (quoted) => quoted.slice(1, -1).replace(/[\s;&|()`]/g, "_"))
    .replace(/\d*>&[\d-]|&>/g, " ")
    .split(/[\n;&|()`]+/)
    .map((part) => {
      const words = part.split(/\s+/);
      const start = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
      return start < 0 ? [] : words.slice(start).filter(Boolean);
    });
}

export function withoutComments(text: string): string {
  return text.replace(/(?:^|\s)(?:#|\/\/\s).*/gm, "");
}
