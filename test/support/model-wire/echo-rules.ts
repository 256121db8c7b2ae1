/** What real services want back with an earlier reply, each in about the words of its own error. */
import { isDeepStrictEqual } from "node:util";
import { anthropicMessages } from "./anthropic-messages";
import { chatCompletions, reasoningField } from "./chat-completions";
import type { Answer, ModelRequest } from "./script";

/** The replies that a server has given, by the id of each of their tool calls. */
export type SentReplies = Map<string, Answer>;

export function refuseEchoes({ format, model, body }: ModelRequest, sent: SentReplies) {
  const sentBy = (id) => (sent.get(id)?.model === model ? sent.get(id) : undefined);
  const refuse = { anthropic: refuseClaudeTurn, chat: refuseChatTurn }[format];
  const turns = refuse ? body.messages.filter(({ role }) => role === "assistant") : [];
  return turns.map((turn) => refuse(turn, model, sentBy)).find(Boolean);
}

/** A turn may come back without any thinking, but not with its thinking changed or moved. */
function refuseClaudeTurn({ content }, _model, sentBy) {
  if (typeof content === "string") return undefined;
  if (content.some(({ text }) => text === "")) return "messages: text content blocks must be non-empty";
  const answer = sentBy(content.find(({ type }) => type === "tool_use")?.id);
  const thinkingOf = (blocks) =>
    blocks.flatMap(({ type, thinking, signature }, index) =>
      type === "thinking" ? [[index, thinking, signature]] : [],
    );
  const thinking = thinkingOf(content);
  if (!answer || thinking.length === 0) return undefined;
  if (!isDeepStrictEqual(thinking, thinkingOf(anthropicMessages.whole(answer).content)))
    return "messages.1.content.1: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.";
}

function refuseChatTurn(turn, model, sentBy) {
  const [call] = turn.tool_calls ?? [];
  if (turn.tool_calls?.some(({ function: { arguments: json } }) => !/^\{.*\}$/s.test(json)))
    return "invalid tool call arguments";
  if (reasoningField(model) === "reasoning" && !model.includes("/") && "reasoning_content" in turn)
    return "messages.2.assistant.reasoning_content: property 'messages.2.assistant.reasoning_content' is unsupported";
  if (call && model.startsWith("gemini-3") && !call.extra_content?.google?.thought_signature)
    return "Function call is missing a thought_signature in functionCall parts.";
  const answer = sentBy(call?.id);
  const { reasoning_details: details } = answer ? chatCompletions.whole(answer).choices[0].message : {};
  if (details && !isDeepStrictEqual(turn.reasoning_details, details))
    return "Provider returned error: reasoning details must be preserved in each request.";
}
