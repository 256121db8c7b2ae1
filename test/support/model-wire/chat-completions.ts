import { type Answer, parseArguments, textOf, type WireFormat } from "./script";

const FINISH_REASONS = { stop: "stop", tools: "tool_calls", length: "length", refusal: "content_filter" };

export const chatCompletions: WireFormat = {
  name: "chat",
  serves: /\/chat\/completions$/,

  read: (body) => ({
    model: body.model,
    stream: body.stream === true,
    messages: body.messages.map((message) => ({
      role: message.role === "developer" ? "system" : message.role,
      text: textOf(message.content),
      callId: message.tool_call_id,
      toolCalls: message.tool_calls?.map((call) => ({
        id: call.id,
        name: call.function.name,
        input: parseArguments(call.function.arguments),
      })),
    })),
    tools: (body.tools ?? []).map((tool) => tool.function),
  }),

  whole(answer) {
    const calls = answer.toolCalls.length > 0 ? toolCalls(answer) : undefined;
    const message = { role: "assistant", content: answer.text, tool_calls: calls };
    const choices = [{ index: 0, message, finish_reason: FINISH_REASONS[answer.finish] }];
    return { id: answer.id, object: "chat.completion", model: answer.model, choices, usage: usage(answer) };
  },

  events(answer) {
    const chunk = (delta: object, finish: string | null = null) => ({
      id: answer.id,
      object: "chat.completion.chunk",
      model: answer.model,
      choices: [{ index: 0, delta, finish_reason: finish }],
    });
    return {
      content: [
        ...(answer.reasoning ? [chunk({ role: "assistant", reasoning_content: answer.reasoning })] : []),
        ...answer.pieces.map((content) => chunk({ role: "assistant", content })),
        ...toolCalls(answer).map((call) => chunk({ role: "assistant", tool_calls: [call] })),
      ],
      closing: [{ ...chunk({}, FINISH_REASONS[answer.finish]), usage: usage(answer) }, "[DONE]"],
    };
  },
};

function toolCalls(answer: Answer) {
  return answer.toolCalls.map(({ id, name, json }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: json },
  }));
}

function usage({ usage }: Answer) {
  if (!usage) return undefined;
  return {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: usage.cacheWrite },
    cost: usage.costUsd,
  };
}
