/** A server that fails to parse a model's tool call passes it on as text, in the markup of the model's family. */
import { isRecord, type Json } from "@/server/core/json";
import { quotedIn } from "@/server/core/text/quoted-text";
import { parseWrittenJson } from "@/server/core/text/written-json";

export interface LeakedCall {
  /** Null where the markup was too broken to tell. */
  name: string | null;
  /** Its arguments, when the reply holds exactly one call and that is plain JSON. */
  input?: Json;
}

const NAME = String.raw`[\w.-]{1,80}`;

/** Each is an opening mark with the start of a call behind it. */
const MARKUPS = [
  // Hermes, Qwen, GLM, Granite, Nemotron, MiniMax, Seed, Phi
  String.raw`<\|?(?:\w+:)?(?:tool_?calls?|function_calls?|tool_use|tool_code)\|?>\s*(?:[[{<]|${NAME}\s*[<({\n]|call:|$)`,
  // Qwen3-Coder, Llama, Functionary; then Claude's older form
  String.raw`<function=${NAME}>`,
  String.raw`<(?:\w+:)?(?:invoke|function) name="${NAME}"`,
  // Mistral, LM Studio
  String.raw`\[TOOL_(?:CALLS?|REQUEST)\]\s*(?:[[{]|${NAME}\s*[[{])`,
  // Llama, Kimi, LFM, Command, FunctionGemma, DeepSeek
  String.raw`<\|(?:python_tag|python_start|tool_calls_section_begin|tool_call_(?:begin|start)|START_ACTION)\|>(?! [a-z])`,
  String.raw`<start_function_call>|<[｜|]tool▁calls?▁begin[｜|]>(?! [a-z])|<[｜|]+DSML[｜|]+\w`,
  // gpt-oss
  String.raw`(?:<\|\w+\|>|assistant|commentary|analysis| ){0,8}to=functions\.${NAME}`,
];
const MARKUP = new RegExp(MARKUPS.join("|"), "gi");
const WHOLE_FENCE = /^```(\w*)[ \r]*\n([^]*)```$/;

/** Null for a reply that holds no call, or only quotes one. Bare JSON and code count only with a tool's name. */
export function findLeakedCall(reply: string, toolNames: string[]): LeakedCall | null {
  const text = reply.trim();
  const [, language, fenced] = WHOLE_FENCE.exec(text) ?? [];
  const [whole] = parseWrittenJson(fenced ?? text);
  if (whole !== undefined) return asCall(whole, toolNames);
  const isQuoted = quotedIn(text);
  return (
    findMarkup(text, isQuoted, toolNames) ??
    findBareCall(text, isQuoted, toolNames) ??
    (language === "tool_code" || language === "tool_call" ? { name: firstName(text, toolNames) } : null)
  );
}

function findMarkup(
  text: string,
  isQuoted: (position: number) => boolean,
  toolNames: string[],
): LeakedCall | null {
  const endsLikeCall = /[>}\])]$/.test(text);
  const startsLine = (position: number): boolean =>
    /(^|\n) *$/.test(text.slice(Math.max(0, position - 4), position));
  const mark = [...text.matchAll(MARKUP)].find(
    ({ index }) => !isQuoted(index) && (endsLikeCall || startsLine(index)),
  );
  if (!mark) return null;
  const call = text.slice(mark.index);
  const [json] = parseWrittenJson(call.replace(/^(<[^>]*>|\[TOOL_\w+\])/, "").replace(/<[^<>]*>$/, ""));
  return (json !== undefined && asCall(json, toolNames)) || { name: firstName(call, toolNames) };
}

/** A call without a mark of its own, at the start of a line: JSON, Python, or a tag that is named for the tool. */
function findBareCall(
  text: string,
  isQuoted: (position: number) => boolean,
  toolNames: string[],
): LeakedCall | null {
  if (!/[>}\])]$/.test(text)) return null;
  const openings = [
    String.raw`(?:\[\s*)?\{\s*(?:"type":\s*"function",\s*)?"(?:name|tool)":\s*"(${NAME})",\s*"(?:arguments|parameters|args|input)":`,
    String.raw`\[?(${NAME})\((?:\w+=|\{").*\)\]?$(?![^])`,
    String.raw`<(${NAME})>\s*[<{]`,
  ];
  const found = [...text.matchAll(new RegExp(`^(?:${openings.join("|")})`, "gm"))].flatMap((match) => {
    const name = match[1] ?? match[2] ?? match[3] ?? "";
    return toolNames.includes(name) && !isQuoted(match.index) ? [{ name, index: match.index }] : [];
  });
  if (!found[0]) return null;
  const [json] = parseWrittenJson(text.slice(found[0].index));
  return (json !== undefined && asCall(json, toolNames)) || { name: found[0].name };
}

function asCall(value: Json, toolNames: string[]): LeakedCall | null {
  if (Array.isArray(value)) {
    const call = value[0] === undefined || Array.isArray(value[0]) ? null : asCall(value[0], toolNames);
    return call && value.length > 1 ? { name: call.name } : call;
  }
  if (!isRecord(value)) return null;
  const inner = value.tool_calls ?? value.tool_call ?? value.function;
  if (typeof inner === "object") return asCall(inner, toolNames);
  const name = value.name ?? value.tool ?? value.tool_name ?? inner;
  const input = value.arguments ?? value.parameters ?? value.args ?? value.input;
  // A tool's definition has a name and parameters too.
  const isCall = typeof name === "string" && toolNames.includes(name) && !("description" in value);
  return isCall && input !== undefined ? { name, input } : null;
}

function firstName(call: string, toolNames: string[]): string | null {
  return (
    call
      .slice(0, 300)
      .match(/[\w-]+/g)
      ?.find((word) => toolNames.includes(word)) ?? null
  );
}
