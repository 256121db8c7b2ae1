import type { Access } from "@/server/core/agents/access";
import { isRecord } from "@/server/core/json";

/** Each of Muster's tools, with what Claude Code and OpenCode call it. */
const TOOLS: { name: string; access: Access; aliases: string[] }[] = [
  { name: "read_file", access: "read", aliases: ["read", "notebookread"] },
  { name: "list_files", access: "read", aliases: ["glob", "ls", "list"] },
  { name: "search_files", access: "read", aliases: ["grep"] },
  { name: "web_fetch", access: "read", aliases: ["webfetch", "websearch"] },
  { name: "write_file", access: "edit", aliases: ["write"] },
  { name: "edit_file", access: "edit", aliases: ["edit", "multiedit", "notebookedit", "patch"] },
  { name: "shell", access: "shell", aliases: ["bash", "powershell"] },
];
const ALL_TOOLS = TOOLS.map(({ name }) => name);
const WRITING_TOOLS = ["write_file", "edit_file"];

export interface ToolLimits {
  access?: Access;
  toolNames?: string[];
}

/** What a profile's front matter leaves of the tools. Names with no counterpart here, such as MCP tools, grant nothing. */
export function readToolLimits(fields: Map<string, unknown>): ToolLimits {
  const tools = fields.get("tools") ?? fields.get("allowedtools");
  const listed = isRecord(tools) ? switchedOn(tools) : namesIn(tools);
  const granted =
    tools === undefined || tools === null || tools === "" ? ALL_TOOLS : listed.flatMap(toolsNamed);
  const denied = [
    // `Bash(rm:*)` denies some commands, which is no reason to take the shell away.
    ...namesIn(fields.get("disallowedtools"))
      .filter((name) => !name.includes("("))
      .flatMap(toolsNamed),
    ...deniedByPermission(fields.get("permission")),
    ...(fields.get("permissionmode") === "plan" ? [...WRITING_TOOLS, "shell"] : []),
  ];
  const left = TOOLS.filter(({ name }) => granted.includes(name) && !denied.includes(name));
  if (left.length === TOOLS.length) return {};
  return { access: left.at(-1)?.access ?? "read", toolNames: left.map(({ name }) => name) };
}

function namesIn(value: unknown): string[] {
  const texts = [value].flat().filter((entry) => typeof entry === "string");
  return texts.flatMap((text) => text.match(/[\w*-]+(?:\([^()]*\))?/g) ?? []);
}

function toolsNamed(given: string): string[] {
  const wanted = given.toLowerCase().replace(/\(.*/s, "");
  if (["*", "all", "inherit"].includes(wanted)) return ALL_TOOLS;
  return TOOLS.filter(({ name, aliases }) => name === wanted || aliases.includes(wanted)).map(
    ({ name }) => name,
  );
}

/** OpenCode's form: every tool is on until it is switched off, and a later switch wins. */
function switchedOn(switches: Record<string, unknown>): string[] {
  const on = new Set(ALL_TOOLS);
  for (const [given, value] of Object.entries(switches)) {
    for (const name of toolsNamed(given)) {
      if (/^(false|no|off|deny)$/i.test(String(value))) on.delete(name);
      else on.add(name);
    }
  }
  return [...on];
}

function deniedByPermission(permission: unknown): string[] {
  const rules = Object.entries(isRecord(permission) ? permission : { "*": permission });
  const switches = rules.flatMap(([given, rule]) => {
    const isDenied = (isRecord(rule) ? Object.values(rule) : [rule]).every((action) => action === "deny");
    // OpenCode's `edit` permission covers every way to change a file.
    return (given === "edit" ? WRITING_TOOLS : [given]).map((name) => [name, !isDenied] as const);
  });
  const on = switchedOn(Object.fromEntries(switches));
  return ALL_TOOLS.filter((name) => !on.includes(name));
}
