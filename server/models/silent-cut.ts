/** Tells from a reply's token counts whether its server dropped part of the prompt. */
import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { fewestTokens, promptBytes } from "./prompt-size";

/** No server has so small a window, so a lower count is of something else, such as what was not cached. */
const LEAST_TELLING_TOKENS = 1024;
/** A cut keeps a few tokens more or less than the window. */
const CUT_SLACK_TOKENS = 4;
/** What a chat template puts around a message, at most. */
const MARKUP_TOKENS = 64;

export interface Counts {
  /** The input that the server reported for this request, and for the one before it in the conversation. */
  read: number;
  readBefore: number | null;
  windowTokens: number | null;
}

/** "doubtful" may be a cut, or a server that leaves cached tokens out of its count. */
export function judgeCounts(
  request: LanguageModelV3CallOptions,
  { read, readBefore, windowTokens }: Counts,
): "whole" | "doubtful" | "cut" {
  if (read <= LEAST_TELLING_TOKENS) return "whole";
  const fewest = fewestTokens(request);
  if (read >= fewest) return "whole";
  const usualWindow = 2 ** Math.round(Math.log2(read));
  if ([usualWindow, windowTokens ?? 0].some((size) => Math.abs(read - size) <= CUT_SLACK_TOKENS))
    return "cut";
  // No cache holds what followed the model's last reply.
  const added = request.prompt.slice(request.prompt.findLastIndex(({ role }) => role === "assistant") + 1);
  if (readBefore !== null && read !== readBefore && read < fewestTokens({ prompt: added }) / 2) return "cut";
  return read < fewest / 2 ? "doubtful" : "whole";
}

/**
 * Ollama drops the oldest messages until the rest fits, so after a cut the last one dropped would not fit back in.
 * When the newest message alone is too long, it keeps a whole window of it, or half of one.
 */
export function mayOllamaHaveCut(
  { prompt }: LanguageModelV3CallOptions,
  { read, windowTokens }: Counts,
): boolean {
  if (windowTokens === null) return true;
  const droppable = prompt.filter(
    ({ role }, index) => role !== "system" && (index < prompt.length - 1 || role === "tool"),
  );
  // Two tokens a byte is more than any tokenizer needs.
  const mostTokens = 2 * Math.max(0, ...droppable.map((message) => promptBytes({ prompt: [message] })));
  return (
    read + mostTokens + MARKUP_TOKENS > windowTokens || Math.abs(read - windowTokens / 2) < MARKUP_TOKENS
  );
}
