import type { Access } from "@/server/core/agents/access";
import { matchesPattern, readToolRules, type ToolRule } from "./tool-rules";

/** Tools that only outside programs have. */
export type ProgramTool = "skill" | "websearch" | "notebookedit";

interface Tool {
  name: string;
  access: Access;
  /** What Claude Code and OpenCode call it. */
  aliases: string[];
  /** Other tools that it stands in for. Allowing one grants it, and denying one leaves it alone. */
  replaces?: string[];
}

const TOOLS: Tool[] = [
  { name: "read_file", access: "read", aliases: ["read"], replaces: ["notebookread"] },
  { name: "list_files", access: "read", aliases: ["glob", "ls", "list"] },
  { name: "search_files", access: "read", aliases: ["grep"] },
  { name: "web_fetch", access: "read", aliases: ["webfetch"], replaces: ["websearch"] },
  { name: "write_file", access: "edit", aliases: ["write"] },
  { name: "edit_file", access: "edit", aliases: ["edit", "multiedit", "patch"], replaces: ["notebookedit"] },
  { name: "shell", access: "shell", aliases: ["bash"], replaces: ["powershell"] },
];
const PROGRAM_TOOLS: ProgramTool[] = ["skill", "websearch", "notebookedit"];

const PLAN_MODE: ToolRule[] = ["write", "edit", "bash", "mcp__*"].map((pattern) => ({
  pattern,
  effect: "deny",
}));

export interface ToolLimits {
  /** The most that its tools need. It can only lower the run's access. */
  access?: Access;
  /** The built-in tools that are left, when that is not all of them. */
  toolNames?: string[];
  withheldProgramTools?: ProgramTool[];
  /** For `allowsMcpTool`. */
  toolRules?: ToolRule[][];
}

/** What a profile's front matter leaves of the tools, and each of its rules that Muster cannot keep. */
export function readToolLimits(fields: Map<string, unknown>): { limits: ToolLimits; caveats: string[] } {
  const { lists, unreadable } = readToolRules(fields);
  if (String(fields.get("permissionmode")).toLowerCase() === "plan") lists.push(PLAN_MODE);
  const left = TOOLS.filter((tool) => passes(lists, (rule) => covers(rule, tool)));
  const withheld = PROGRAM_TOOLS.filter((name) => !passes(lists, (rule) => matchesPattern(rule, name)));
  return {
    limits: {
      ...(left.length < TOOLS.length && {
        access: left.at(-1)?.access ?? "read",
        toolNames: left.map(({ name }) => name),
      }),
      ...(withheld.length > 0 && { withheldProgramTools: withheld }),
      ...(lists.length > 0 && { toolRules: lists }),
    },
    caveats: [
      ...unreadable.map(
        (field) => `its ${field} field cannot be read, so it limits nothing. Check its YAML.`,
      ),
      ...left.flatMap((tool) => describeLooseness(lists, tool)),
      ...describeOtherRules(lists.flat(), left),
    ],
  };
}

/** Claude Code names an MCP tool `mcp__server__tool`, or all of a server's `mcp__server`. OpenCode has `server_tool`. */
export function allowsMcpTool(
  { toolRules = [] }: ToolLimits,
  { server, tool }: { server: string; tool: string },
): boolean {
  const spellings = [`mcp__${server}__${tool}`, `mcp__${server}`, `${server}_${tool}`];
  const names = spellings.map((name) => name.replace(/[^\w-]/g, "_"));
  return passes(toolRules, (rule) => names.some((name) => matchesPattern(rule, name)));
}

function covers(rule: ToolRule, { name, aliases, replaces = [] }: Tool): boolean {
  const names = [name, ...aliases, ...(rule.effect === "allow" ? replaces : [])];
  return names.some((candidate) => matchesPattern(rule, candidate));
}

function passes(lists: ToolRule[][], isCovered: (rule: ToolRule) => boolean): boolean {
  return lists.every((list) => rulesInForce(list.filter(isCovered)).some(({ effect }) => effect !== "deny"));
}

/** The last rule for the whole tool, then the rules for parts of it that come after. */
function rulesInForce(rules: ToolRule[]): ToolRule[] {
  const all: ToolRule[] = [{ pattern: "*", effect: "allow" }, ...rules];
  return all.slice(all.findLastIndex(({ part }) => part === undefined));
}

function describeLooseness(lists: ToolRule[][], tool: Tool): string[] {
  const limiting = lists
    .map((list) => rulesInForce(list.filter((rule) => covers(rule, tool))))
    .filter((rules) => rules.some(({ effect }) => effect !== "allow"))
    .flat();
  const parts = limiting.flatMap(({ part }) => (part === undefined ? [] : JSON.stringify(part)));
  if (parts.length > 0) {
    const examples = parts.slice(0, 3).join(", ");
    return [`it gets all of ${tool.name}, because rules for single uses (${examples}) are not enforced.`];
  }
  return limiting.length > 0 ? [`it uses ${tool.name} without asking first.`] : [];
}

function describeOtherRules(rules: ToolRule[], left: Tool[]): string[] {
  const isNamed = (rule: ToolRule): boolean => TOOLS.some((tool) => covers(rule, tool));
  const limiting = rules.filter((rule) => rule.effect !== "allow" && !isNamed(rule));
  const hasShell = left.some(({ name }) => name === "shell");
  return limiting.flatMap(({ pattern, effect, part }) => {
    if (pattern === "external_directory")
      return hasShell ? ["external_directory does not keep its commands from reading other folders."] : [];
    // Agents here start no subagents, ask no questions and keep no lists, so rules for those need nothing.
    const mayApply = /_|^skill$|^websearch$/.test(pattern) && pattern !== "doom_loop";
    return mayApply && (effect === "ask" || part !== undefined)
      ? [`its rule for ${pattern} is not enforced: a tool is either given or withheld.`]
      : [];
  });
}
