import { isRecord } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import type { Reported } from "./finding";
import { readSeverity } from "./severity";

/** The first that an entry has counts. Letter case, `_` and `-` do not. */
const NAMES = {
  file: ["file", "path", "filepath", "filename"],
  /** These mean other things too, so they count only beside a severity. */
  place: ["location", "source", "files"],
  line: ["line", "startline", "linestart", "linenumber", "lines", "linerange"],
  endLine: ["endline", "lineend"],
  severity: ["severity", "priority", "level", "risk"],
  title: ["title", "summary", "message", "problem", "issue", "claim", "finding", "name"],
  description: [
    ...["description", "detail", "details", "why", "mechanism", "explanation", "rationale"],
    ...["consequence", "impact", "exploitscenario"],
  ],
  fix: ["fix", "suggestedfix", "recommendedfix", "recommendation", "suggestion", "remediation"],
  category: ["ruleid", "rule", "cwe", "category", "dimension", "lens", "kind", "type"],
};

const MAX_TITLE_LENGTH = 500;
const MAX_PATH_LENGTH = 4096;
const LINE_SUFFIX = /(?::|#L)(\d{1,9})(?::\d{1,9})?(?:[-–]L?(\d{1,9}))?$/;
const LINE_RANGE = /^[^\d-]{0,12}(\d{1,9})(?:\s?(?:[-–]|\.\.|to)\s?L?(\d{1,9}))?/;

/** The array in which a result may hold findings. */
export function listOf(result: unknown): unknown[] | null {
  const list = isRecord(result) ? result.findings : result;
  return Array.isArray(list) ? list : null;
}

/** `roots` are the folders that an absolute path is shortened by. */
export function readFindings(list: unknown[], roots: string[] = []): Reported[] {
  return list.flatMap((entry) => (isRecord(entry) ? (readFinding(new Fields(entry), roots) ?? []) : []));
}

function readFinding(fields: Fields, roots: string[]): Reported | null {
  const severity = fields.take(NAMES.severity, readSeverity);
  const place =
    fields.take(NAMES.file, (text) => readPlace(text, roots)) ??
    (severity && fields.take(NAMES.place, (text, name) => readLoosePlace(text, name, roots), { keep: true }));
  if (!place) return null;
  const lines = fields.take(NAMES.line, readLines) ?? place;
  const endLine = fields.take(NAMES.endLine, readLines)?.line ?? lines.endLine;
  const category = fields.text(NAMES.category);
  const headline = fields.text(NAMES.title) ?? fields.text(NAMES.description);
  const title = headline ?? category ?? "Untitled finding";
  return {
    file: place.file,
    line: lines.line,
    endLine: lines.line !== null && endLine !== null && endLine > lines.line ? endLine : null,
    severity,
    title: truncate(title, MAX_TITLE_LENGTH),
    description: title.length > MAX_TITLE_LENGTH ? title : fields.text(NAMES.description),
    fix: fields.text(NAMES.fix),
    category,
    other: fields.rest(),
  };
}

type Lines = Pick<Reported, "line" | "endLine">;
type Place = Lines & { file: string };

function readLines(text: string): Lines | null {
  return toLines(LINE_RANGE.exec(text));
}

function toLines(match: RegExpExecArray | null): Lines | null {
  const line = Number(match?.[1] ?? 0);
  return line === 0 ? null : { line, endLine: Number(match?.[2] ?? 0) || null };
}

function readPlace(text: string, roots: string[]): Place | null {
  if (text.length > MAX_PATH_LENGTH) return null;
  const suffix = LINE_SUFFIX.exec(text);
  const given = text.slice(0, suffix?.index).replaceAll("\\", "/");
  const root = roots.find((folder) => given.startsWith(`${folder}/`));
  const file = given.slice(root === undefined ? 0 : root.length + 1).replace(/^(\.\/)+/, "");
  return file === "" ? null : { file, line: null, endLine: null, ...toLines(suffix) };
}

/** A source can be a web page, and a location a sentence. */
function readLoosePlace(text: string, name: string, roots: string[]): Place | null {
  const place = /\s|:\/\//.test(text) ? null : readPlace(text, roots);
  return place && (name === "files" || place.line !== null) ? place : null;
}

/** An entry's fields, each of which is used once. */
class Fields {
  private readonly left: Map<string, unknown>;
  private readonly spellings = new Map<string, string>();

  constructor(entry: Record<string, unknown>) {
    this.left = new Map(Object.entries(entry));
    for (const name of this.left.keys()) this.spellings.set(name.toLowerCase().replace(/[_-]/g, ""), name);
  }

  take<Value>(
    names: string[],
    read: (text: string, name: string) => Value | null,
    { keep = false } = {},
  ): Value | null {
    for (const name of names) {
      const spelling = this.spellings.get(name);
      if (spelling === undefined) continue;
      const given = this.left.get(spelling);
      const first: unknown = Array.isArray(given) ? given[0] : given;
      const text = typeof first === "string" || typeof first === "number" ? String(first).trim() : "";
      const value = text === "" ? null : read(text, name);
      if (value === null) continue;
      if (!keep && !Array.isArray(given)) this.left.delete(spelling);
      return value;
    }
    return null;
  }

  text(names: string[]): string | null {
    return this.take(names, (text) => text);
  }

  rest(): Reported["other"] {
    return [...this.left]
      .filter(([, value]) => value !== null && value !== "")
      .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  }
}
