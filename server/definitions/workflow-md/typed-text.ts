/** Reads past what people and their editors put around a value. */
import ms from "ms";
import { errorMessage } from "@/server/core/errors";
import { invalid, type Line } from "./lines";
import type { TextPattern } from "./markdown-workflow";

export function withoutBullet(text: string): string {
  return text.trim().replace(/^(?:(?:[-*+–—]|\d+[.)])\s+|[•◦▪‣·]\s*)(?:\[[ x]\]\s+)?/i, "");
}

/** A label's words alone, in lower case: `**Max-Turns:**` is "max turns". */
export function labelOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

/** Splits `- **Label:** value`. */
export function splitLabel(text: string): { name: string; label: string; value: string } | null {
  const [, , name, value] =
    /^([*_]{0,2})`?([A-Za-z][\w ()-]{0,60}?)`?(?::\1|\1 ?[:：])(.*)$/s.exec(withoutBullet(text)) ?? [];
  return name === undefined ? null : { name: name.trim(), label: labelOf(name), value: (value ?? "").trim() };
}

/** The inside of text that is one code span, else the text. */
export function withoutCodeSpan(text: string): string {
  const [, ticks, inside] = /^(`{1,3})([^`](?:.*[^`])?)\1$/s.exec(text) ?? [];
  return ticks && inside && !inside.includes(ticks) ? inside.trim() : text;
}

export function unquote(text: string): string {
  if (text.startsWith("`")) return withoutCodeSpan(text);
  return /^(?:"[^"]*"|'[^']*'|[“„][^“”]*[”“]|‘[^‘’]*’)$/.test(text) ? text.slice(1, -1) : text;
}

/** Undoes an editor's curly quotes. Where straight ones of a kind survive, the curly ones were meant. */
export function straightenQuotes(text: string): string {
  const doubles = text.includes('"') ? text : text.replace(/[“”„]/g, '"');
  const curled = doubles !== text || text.includes("‘");
  return curled && !text.includes("'") ? doubles.replace(/[‘’]/g, "'") : doubles;
}

/** Reads `90s`, `1.5 minutes`, `1m 30s` or `60,000`. A bare number is in `unit`. */
export function readDurationMs(text: string, unit = "ms"): number | null {
  const plain = text
    .toLowerCase()
    .replace(/(?<=\d)[,_\s](?=\d{3}(?!\d))/g, "")
    .trim();
  if (plain.length > 60 || !/^(?:\d+(?:\.\d+)?\s*[a-z]+[\s,]*)+$|^\d+(?:\.\d+)?$/.test(plain)) return null;
  let total = 0;
  for (const [, amount, named] of plain.matchAll(/([\d.]+)\s*([a-z]+)?/g)) {
    total += (ms(`${amount ?? ""}${named ?? unit}` as ms.StringValue) as number | undefined) ?? NaN;
  }
  return Number.isNaN(total) ? null : Math.round(total);
}

const REGEX_SIGNS = /\\\S|\.[*+?]|^\^|\$$|\||[\w\])][*+?]|[^$]\{\d|\[[^\]]{0,40}\w-\w/;

/** Reads `/regex/flags`, or text that may be meant either way. `[ok]` and `v1.2` are only text. */
export function readPattern(line: Line, text: string, meant: "regex" | "either"): TextPattern {
  const [, body, flags = ""] = /^\/(.+)\/([gimsu]*)$/s.exec(text) ?? [];
  // Without flags or signs of a pattern, /api/users/ may well be a path.
  if (body !== undefined && (meant === "regex" || flags || !body.includes("/") || REGEX_SIGNS.test(body))) {
    return checkedRegex(line, body, flags.replace("g", ""));
  }
  if (meant === "regex") return checkedRegex(line, text, "");
  return {
    text,
    as: REGEX_SIGNS.test(text) && regexProblem(text, "") === null ? "either" : "text",
    flags: "",
  };
}

function checkedRegex(line: Line, source: string, flags: string): TextPattern {
  const pattern = source.startsWith("(?i)")
    ? { text: source.slice(4), flags: `${flags.replace("i", "")}i` }
    : { text: source, flags };
  const problem = regexProblem(pattern.text, pattern.flags);
  if (problem)
    throw invalid(line, `${problem}. Correct it, or put a backslash before a character meant as text.`);
  return { ...pattern, as: "regex" };
}

function regexProblem(source: string, flags: string): string | null {
  try {
    new RegExp(source.replace(/\$\{\w+\}/g, "x"), flags);
    return null;
  } catch (error) {
    return errorMessage(error);
  }
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
