import { isRecord } from "@/server/core/json";
import { EFFORTS, type Effort } from "@/server/core/runs/script-protocol";
import type { MarkdownFile } from "./front-matter";

/** What a profile sets for each call that does not set it itself. */
export interface CallDefaults {
  model?: string;
  effort?: Effort;
  isolation?: "worktree";
  maxTurns?: number;
  /** The agent starts without the project's instruction files. */
  omitsProjectInstructions?: true;
}

/** Fields that change an agent in Claude Code or OpenCode, and not here. */
const NOT_APPLIED = [
  ...["hooks", "skills", "memory", "autoCompactWindow"],
  ...["temperature", "top_p", "request", "options", "variant", "prompt", "system"],
];
const TOOL_FIELDS = [
  "tools",
  "allowedtools",
  "disallowedtools",
  "permission",
  "permissions",
  "permissionmode",
];
const LOOKS_LIKE_A_LIMIT = /tool|permission|allow|den(y|ied)|readonly|sandbox/;
/** The other modes hold some calls back for a person or a classifier. */
const KEPT_MODES = /^(plan|acceptEdits|bypassPermissions)$/i;

export function textField({ fields }: MarkdownFile, key: string): string | undefined {
  const value = fields.get(key);
  return typeof value === "string" && value.trim() !== "" ? value.trim() : undefined;
}

export function isSwitchedOn({ fields }: MarkdownFile, key: string): boolean {
  return /^(true|yes|on)$/i.test(String(fields.get(key)));
}

export function readCallDefaults(markdown: MarkdownFile): { defaults: CallDefaults; caveats: string[] } {
  const caveats: string[] = [];
  function read<Value>(
    names: string[],
    parse: (text: string) => Value | undefined,
    expected: string,
  ): Value | undefined {
    const name = names.find((candidate) => isSet(markdown, candidate));
    if (name === undefined) return undefined;
    const value = parse(
      String(markdown.fields.get(keyOf(name)))
        .trim()
        .toLowerCase(),
    );
    if (value === undefined) caveats.push(`its ${name} is not applied, because it must be ${expected}.`);
    return value;
  }
  const model = textField(markdown, "model");
  const effort = read(
    ["effort", "reasoningEffort"],
    (text) => EFFORTS.find((level) => level === text),
    `one of ${EFFORTS.join(", ")}`,
  );
  const maxTurns = read(
    ["maxTurns", "steps", "maxSteps"],
    (text) => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined),
    "a whole number above 0",
  );
  const isIsolated = read(
    ["isolation"],
    (text) => (["worktree", "none", "false"].includes(text) ? text === "worktree" : undefined),
    "worktree",
  );
  const defaults: CallDefaults = {
    ...(model && model.toLowerCase() !== "inherit" && { model }),
    ...(effort && { effort }),
    ...(maxTurns && { maxTurns }),
    ...(isIsolated && { isolation: "worktree" }),
    ...(isSwitchedOn(markdown, "omitclaudemd") && { omitsProjectInstructions: true }),
  };
  return { defaults, caveats };
}

/** What the file asks for that has no effect here. Labels, such as `color`, need no word. */
export function describeUnappliedFields(markdown: MarkdownFile): string[] {
  const { fields, body } = markdown;
  if (fields.size === 0 && /^(tools|disallowedTools|permissions?|permissionMode|isolation) *:/im.test(body))
    return ["its fields are not applied. Start the file with them, between two lines of ---."];
  const unknown = [...fields.keys()].filter(
    (key) => LOOKS_LIKE_A_LIMIT.test(key) && !TOOL_FIELDS.includes(key),
  );
  const unapplied = [...NOT_APPLIED, ...unknown].filter((name) => isSet(markdown, name));
  const mode = textField(markdown, "permissionmode");
  return [
    ...(unapplied.length > 0 ? [`Muster does not apply its ${unapplied.join(", ")}.`] : []),
    ...(mode === undefined || KEPT_MODES.test(mode)
      ? []
      : [`its permissionMode ${mode} is not applied: the plan's access level decides, and nobody is asked.`]),
    ...([fields.get("mcpservers")].flat().some(isRecord)
      ? [
          "the servers that its mcpServers defines are not started. Add them to .mcp.json, which a plan shows.",
        ]
      : []),
  ];
}

function isSet({ fields }: MarkdownFile, name: string): boolean {
  return !["null", '""', "[]", "{}"].includes(JSON.stringify(fields.get(keyOf(name)) ?? null));
}

function keyOf(name: string): string {
  return name.toLowerCase().replaceAll("_", "");
}
