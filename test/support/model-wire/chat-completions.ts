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
    const message = {
      role: "assistant",
      content: answer.text,
      tool_calls: calls,
      reasoning_details: details(answer),
    };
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
        ...reasoningDeltas(answer).map((delta) => chunk({ role: "assistant", ...delta })),
        ...answer.pieces.map((content) => chunk({ role: "assistant", content })),
        ...toolCalls(answer).map((call) => chunk({ role: "assistant", tool_calls: [call] })),
      ],
      closing: [{ ...chunk({}, FINISH_REASONS[answer.finish]), usage: usage(answer) }, "[DONE]"],
    };
  },
};

/** OpenRouter, whose model ids have a slash, and the servers of gpt-oss have their own name for it. */
export function reasoningField(model: string) {
  return /\/|gpt-oss/.test(model) ? "reasoning" : "reasoning_content";
}

/** OpenRouter's form of a model's signed reasoning. */
function details({ model, reasoning }: Answer) {
  if (!reasoning || !model.includes("/")) return undefined;
  return [
    { type: "reasoning.text", text: reasoning, signature: "test-signature", index: 0 },
    { type: "reasoning.encrypted", data: "test-data", index: 0 },
  ];
}

/** A signed text streams in pieces, and its signature comes last. */
function reasoningDeltas(answer: Answer) {
  const [signed, encrypted] = details(answer) ?? [];
  const pieces = (answer.reasoning?.split(/(?<= )/) ?? []).map((text) => ({
    [reasoningField(answer.model)]: text,
    reasoning_details: signed && [{ ...signed, text, signature: null }],
  }));
  return signed ? [...pieces, { reasoning_details: [{ ...signed, text: undefined }, encrypted] }] : pieces;
}

function toolCalls(answer: Answer) {
  return answer.toolCalls.map(({ id, name, json }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: json },
    // Gemini signs only the first call of a turn.
    ...(answer.model.startsWith("gemini-3") &&
      index === 0 && { extra_content: { google: { thought_signature: "test-signature" } } }),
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
