import picomatch from "picomatch";
import { isRecord } from "@/server/core/json";

/** One rule of a profile, whichever program it was written for. In a list, the last rule that matches decides. */
export interface ToolRule {
  /** A tool's name in lower case, in which `*` and `?` are wildcards. */
  pattern: string;
  effect: "allow" | "ask" | "deny";
  /** Set when the rule covers only some of the tool's commands, paths or addresses. */
  part?: string;
}

export interface ToolRules {
  /** A tool has to pass each list. */
  lists: ToolRule[][];
  /** The fields whose values could not be understood. */
  unreadable: string[];
}

const EFFECTS = ["allow", "ask", "deny"] as const;
const EVERY_TOOL = ["*", "all", "inherit"];

/** Reads Claude Code's `tools` and `disallowedTools`, and OpenCode's `tools`, `permission` and `permissions`. */
export function readToolRules(fields: Map<string, unknown>): ToolRules {
  const readers: [field: string, read: (value: unknown) => ToolRule[] | null][] = [
    ["tools", readTools],
    ["allowedTools", readTools],
    ["disallowedTools", readDenials],
    ["permission", readPermissionMap],
    ["permissions", (value) => (Array.isArray(value) ? readPermissionList(value) : readPermissionMap(value))],
  ];
  const given = readers.flatMap(([field, read]) => {
    const value = fields.get(field.toLowerCase()) ?? "";
    // Beside `tools`, it only says what needs no approval.
    if (value === "" || (field === "allowedTools" && fields.get("tools"))) return [];
    return [{ field, rules: read(value) }];
  });
  return {
    lists: given.flatMap(({ rules }) => (rules ? [rules] : [])),
    unreadable: given.flatMap(({ field, rules }) => (rules ? [] : [field])),
  };
}

export function matchesPattern({ pattern }: ToolRule, name: string): boolean {
  return picomatch.isMatch(name, pattern, { nocase: true });
}

function readTools(value: unknown): ToolRule[] {
  if (isRecord(value)) return readSwitches(value);
  const listed = entriesIn(value).map((entry): ToolRule => ({ ...entry, effect: "allow" }));
  return [{ pattern: "*", effect: "deny" }, ...listed];
}

/** In Claude Code, `Bash(git push *)` takes the whole tool away. */
function readDenials(value: unknown): ToolRule[] | null {
  if (![value].flat().every((entry) => typeof entry === "string")) return null;
  return entriesIn(value).map(({ pattern }) => ({ pattern, effect: "deny" }));
}

function entriesIn(value: unknown): Omit<ToolRule, "effect">[] {
  const texts = [value].flat().filter((entry) => typeof entry === "string");
  const entries = texts.flatMap((text) => [...text.matchAll(/([\w*.:-]+)(?:\(((?:[^()]|\([^()]*\))*)\))?/g)]);
  return entries.map(([, name = "", part]) => ({ pattern: toPattern(name), ...partOf(part) }));
}

/** OpenCode's older form. Its `write` and `edit` are one permission, unless the profile sets both. */
function readSwitches(switches: Record<string, unknown>): ToolRule[] {
  const rules = Object.entries(switches).map(([name, value]): ToolRule => ({
    pattern: toPattern(name),
    effect: /^(false|no|off|deny)$/i.test(String(value)) ? "deny" : "allow",
  }));
  const writing = rules.filter(({ pattern }) => pattern === "write" || pattern === "edit");
  return writing.length === 1 ? rules.flatMap(coverBothWritingTools) : rules;
}

function readPermissionMap(permission: unknown): ToolRule[] | null {
  const entries = Object.entries(isRecord(permission) ? permission : { "*": permission });
  return readPermissionList(
    entries.flatMap(([action, rule]) => {
      const parts = Object.entries(isRecord(rule) ? rule : { "*": rule });
      // With no part that it allows, the tool can go, which keeps every denial.
      const isDenied = parts.every(([, effect]) => effect === "deny");
      return parts.map(([part, effect]) => ({ action, resource: isDenied ? "*" : part, effect }));
    }),
  );
}

function readPermissionList(entries: unknown[]): ToolRule[] | null {
  const rules: ToolRule[] = [];
  for (const entry of entries) {
    const { action, resource, effect: given } = isRecord(entry) ? entry : {};
    const effect = EFFECTS.find((known) => typeof given === "string" && known === given.toLowerCase());
    if (typeof action !== "string" || !effect) return null;
    rules.push(...coverBothWritingTools({ pattern: toPattern(action), effect, ...partOf(resource) }));
  }
  return rules;
}

function coverBothWritingTools(rule: ToolRule): ToolRule[] {
  const writing = ["write", "edit"];
  return writing.includes(rule.pattern) ? writing.map((pattern) => ({ ...rule, pattern })) : [rule];
}

function partOf(part: unknown): Pick<ToolRule, "part"> {
  return typeof part === "string" && !/^\**$/.test(part.trim()) ? { part } : {};
}

/** Both programs spell a tool's name with `_` for any other character. */
function toPattern(name: string): string {
  const pattern = name.toLowerCase().replace(/[^\w*?-]/g, "_") || "_";
  return EVERY_TOOL.includes(pattern) ? "*" : pattern;
}
