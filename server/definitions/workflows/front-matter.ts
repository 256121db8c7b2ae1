import { parseDocument } from "yaml";
import { isRecord } from "@/server/core/json";

const FRONT_MATTER = /^---[ \t]*\n([^]*?)^(?:---|\.\.\.)[ \t]*$/my;

export interface MarkdownFile {
  /** With the keys in lower case and without `-` or `_`, so that `allowed-tools` is `allowedtools`. */
  fields: Map<string, unknown>;
  body: string;
}

/**
 * Each top-level field is parsed alone. Real profiles often hold a description that is not valid YAML, with colons
 * and example dialogs in it, and that must not cost them their tool limits.
 */
export function readFrontMatter(text: string): MarkdownFile {
  const trimmed = text.trim();
  FRONT_MATTER.lastIndex = 0;
  const [whole = "", header = ""] = FRONT_MATTER.exec(trimmed) ?? [];
  const indent = /^ */.exec(header.replace(/^\n+/, ""))?.[0] ?? "";
  const lines = header
    .split("\n")
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  const blocks = lines.join("\n").split(/^(?=["']?\w[\w-]*["']?[ \t]*:)/m);
  return { fields: new Map(blocks.flatMap(readField)), body: trimmed.slice(whole.length).trim() };
}

function readField(block: string): [string, unknown][] {
  const [, key, text = ""] = /^["']?(\w[\w-]*)["']?[ \t]*:([^]*)/.exec(block) ?? [];
  if (key === undefined) return [];
  return [[key.toLowerCase().replace(/[-_]/g, ""), parseValue(text)]];
}

function parseValue(text: string): unknown {
  try {
    const document = parseDocument(`value: ${text.replaceAll("\t", "  ")}`, { uniqueKeys: false });
    const parsed: unknown = document.errors.length === 0 ? document.toJS() : undefined;
    return isRecord(parsed) ? parsed.value : text.trim();
  } catch {
    // A bare `*`, for one, is an alias to YAML.
    return text.trim();
  }
}
