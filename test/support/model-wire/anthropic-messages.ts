import { type Answer, textOf, type WireFormat, type WireMessage } from "./script";

const STOP_REASONS = { stop: "end_turn", tools: "tool_use", length: "max_tokens", refusal: "refusal" };

export const anthropicMessages: WireFormat = {
  name: "anthropic",
  serves: /\/messages(\?|$)/,

  read: (body) => ({
    model: body.model,
    stream: body.stream === true,
    messages: [{ role: "system", text: textOf(body.system) }, ...body.messages.flatMap(readMessage)],
    tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      parameters: input_schema,
    })),
  }),

  whole: (answer) => ({
    ...envelope(answer),
    content: blocks(answer).map(({ start, whole }) => ({ ...start, ...whole })),
    stop_reason: STOP_REASONS[answer.finish],
  }),

  events: (answer) => ({
    content: [
      {
        type: "message_start",
        message: { ...envelope(answer), usage: { ...usage(answer), output_tokens: 0 } },
      },
      ...blocks(answer).flatMap(({ start, deltas }, index) => [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    ],
    closing: [
      {
        type: "message_delta",
        delta: { stop_reason: STOP_REASONS[answer.finish], ...answer.stop },
        usage: usage(answer),
      },
      { type: "message_stop" },
    ],
  }),
};

function readMessage({ role, content }): WireMessage[] {
  if (typeof content === "string") return [{ role, text: content }];
  if (role === "assistant") {
    const calls = content.filter(({ type }) => type === "tool_use");
    return [
      { role, text: textOf(content), toolCalls: calls.map(({ id, name, input }) => ({ id, name, input })) },
    ];
  }
  return content.map((part) =>
    part.type === "tool_result"
      ? { role: "tool", callId: part.tool_use_id, text: textOf(part.content) }
      : { role, text: part.text ?? "" },
  );
}

function envelope(answer: Answer) {
  const { id, model } = answer;
  return {
    id,
    model,
    type: "message",
    role: "assistant",
    content: [],
    stop_reason: null,
    usage: usage(answer),
  };
}

function thinking(thought: string) {
  return {
    start: { type: "thinking", thinking: "" },
    whole: { thinking: thought, signature: "test-signature" },
    deltas: [
      { type: "thinking_delta", thinking: thought },
      { type: "signature_delta", signature: "test-signature" },
    ],
  };
}

function blocks({ reasoning, secondThought, text, pieces, toolCalls }: Answer) {
  const blank = { start: { type: "text", text: "" }, whole: {}, deltas: [] };
  const prose = {
    start: { type: "text", text: "" },
    whole: { text },
    deltas: pieces.map((piece) => ({ type: "text_delta", text: piece })),
  };
  const calls = toolCalls.map(({ id, name, input, json }) => ({
    start: { type: "tool_use", id, name, input: {} },
    whole: { input },
    deltas: [{ type: "input_json_delta", partial_json: json }],
  }));
  return [
    ...(reasoning ? [thinking(reasoning)] : []),
    ...(secondThought ? [blank, thinking(secondThought)] : []),
    ...(text ? [prose] : []),
    ...calls,
  ];
}

function usage(answer: Answer) {
  const { input = 0, output = 0, cached = 0, cacheWrite = 0 } = answer.usage ?? {};
  return {
    input_tokens: input - cached - cacheWrite,
    output_tokens: output,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: cacheWrite,
  };
}
