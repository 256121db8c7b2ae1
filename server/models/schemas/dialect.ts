import type { Json } from "@/server/core/json";

/** What a model's service takes of JSON Schema. */
export interface Dialect {
  /**
   * `whole`: Claude's and GPT's services show the model any valid schema.
   * `grammar`: llama.cpp compiles it to a grammar, and Ollama reads it into structs with a few fields.
   * `gemini`: it is cut down to a part of OpenAPI's schema object.
   */
  subset: "whole" | "grammar" | "gemini";
  /** Anthropic refuses a parameter whose name has other characters than these, or more than 64. */
  needsPlainNames: boolean;
  /** OpenAI refuses an array without `items` even where it is one type among several. */
  needsItemsInTypeLists: boolean;
}

const GPT = /(^|[/.])(gpt-\d|chatgpt-|codex-|o\d(-|$))/i;
const CLAUDE = /(^|[/.])claude-/i;

/**
 * Goes by the model's family, so that it holds on every cloud that serves the family. Any other model gets what
 * suits a local server, since those speak the hosted providers' APIs too, and hosted services accept it as well.
 */
export function dialectOf(providerKind: string, modelId: string): Dialect {
  const [isClaude, isGpt] = [CLAUDE.test(modelId), GPT.test(modelId)];
  // A local server may serve any model under a famous name.
  const mayBeLocal = providerKind === "compatible";
  const isGemini = providerKind === "google" || /(^|\/)gemini-/i.test(modelId);
  return {
    subset: isGemini ? "gemini" : (isClaude || isGpt) && !mayBeLocal ? "whole" : "grammar",
    needsPlainNames: isClaude || providerKind === "anthropic",
    needsItemsInTypeLists: isGpt || !mayBeLocal,
  };
}

export function isPlainName(name: string): boolean {
  return /^[\w.-]{1,64}$/.test(name);
}

/** llama.cpp gives up on a grammar at 2,000 repetitions, and counts up to three for each item of a list. */
const MAX_REPETITIONS = 500;
const MAX_GRAMMAR_BOUND = 1e9;

const LITERAL = String.raw`(?:[\w :/@#=,-]|\\\.)`;
const CLASS = String.raw`\[(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[\w .:/](?!-[^\]]))+-?\]`;
const CHOICE = String.raw`\(${LITERAL}+(?:\|${LITERAL}+)*\)`;
const REPEAT = String.raw`(?:[*+?]|\{\d\d?(?:,\d{0,2})?\})`;
/**
 * llama.cpp refuses a pattern without both anchors, lacks `\d`, `\w` and lookaround, and lets `.` or `[^x]` match
 * the quote that ends the string. This is the part that it gets right.
 */
const GRAMMAR_PATTERN = new RegExp(String.raw`^\^(?:(?:${LITERAL}|${CLASS}|${CHOICE})${REPEAT}?)+\$$`);
/** Lookaround, named groups, back references and Unicode classes, which the services' own engines refuse. */
const EXOTIC_PATTERN = /\(\?[^:]|\\[1-9kpPc]|\\u\{|\[\^?\]/;

const STRUCTURE = ["type", "description", "properties", "required", "items"];

/** Whether a keyword can be sent as it is. Otherwise it is put in words. */
export function canSend({ subset }: Dialect, keyword: string, value: Json): boolean {
  if (STRUCTURE.includes(keyword)) return true;
  if (subset === "whole") return keyword !== "pattern" || !EXOTIC_PATTERN.test(value as string);
  return subset === "grammar" ? fitsGrammar(keyword, value) : fitsGemini(keyword, value);
}

function fitsGrammar(keyword: string, value: Json): boolean {
  if (/^(min|max)(Length|Items)$/.test(keyword)) return Number(value) <= MAX_REPETITIONS;
  if (/^(m|exclusiveM)(in|ax)imum$/.test(keyword))
    return Number.isInteger(value) && Math.abs(Number(value)) <= MAX_GRAMMAR_BOUND;
  if (keyword === "pattern") return GRAMMAR_PATTERN.test(value as string);
  return ["enum", "const", "format", "additionalProperties", "title", "default", "uniqueItems"].includes(
    keyword,
  );
}

function fitsGemini(keyword: string, value: Json): boolean {
  if (keyword === "format") return value === "date-time";
  return (
    keyword === "enum" && Array.isArray(value) && value.every((entry) => entry && typeof entry === "string")
  );
}
