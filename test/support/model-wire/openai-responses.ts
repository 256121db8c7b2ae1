import {
  type Answer,
  parseArguments,
  textOf,
  type WireFormat,
  type WireMessage,
  type WireTool,
} from "./script";

const INCOMPLETE_REASONS = { length: "max_output_tokens", refusal: "content_filter" };

export const openaiResponses: WireFormat = {
  name: "responses",
  serves: /\/responses$/,

  read: (body) => ({
    model: body.model,
    stream: body.stream === true,
    messages: [
      ...(body.instructions ? [{ role: "system", text: body.instructions }] : []),
      ...readInput(body.input),
    ],
    tools: readTools([...(body.tools ?? []), ...[body.input].flat().flatMap((item) => item.tools ?? [])]),
  }),

  whole: response,

  events(answer) {
    const whole = response(answer);
    return {
      content: [
        { type: "response.created", response: { ...whole, status: "in_progress", output: [], usage: null } },
        ...whole.output.flatMap((item, output_index) => [
          { type: "response.output_item.added", output_index, item: { ...item, ...EMPTY_ITEMS[item.type] } },
          ...deltas(answer, item).map((delta) => ({ ...delta, item_id: item.id, output_index })),
          { type: "response.output_item.done", output_index, item },
        ]),
      ],
      closing: [{ type: `response.${whole.status}`, response: whole }],
    };
  },
};

/** The tools of a namespace are listed like any others. */
function readTools(tools): WireTool[] {
  return tools.flatMap(({ type, name = type, description, parameters, tools: members }) =>
    members ? readTools(members) : { name, description, parameters },
  );
}

const EMPTY_ITEMS = {
  message: { content: [] },
  function_call: { arguments: "" },
  reasoning: { summary: [] },
};

function deltas(answer: Answer, item): object[] {
  if (item.type === "function_call")
    return [{ type: "response.function_call_arguments.delta", delta: item.arguments }];
  if (item.type === "reasoning") {
    return [{ type: "response.reasoning_summary_text.delta", summary_index: 0, delta: answer.reasoning }];
  }
  const pieces = item.phase === "commentary" ? [answer.commentary] : answer.pieces;
  return pieces.map((delta) => ({ type: "response.output_text.delta", content_index: 0, delta }));
}

/** This format lists a reply's text and each of its tool calls as items of their own. */
function readInput(input): WireMessage[] {
  if (typeof input === "string") return [{ role: "user", text: input }];
  const messages: WireMessage[] = [];
  for (const item of input) {
    if (item.role)
      messages.push({ role: item.role === "developer" ? "system" : item.role, text: textOf(item.content) });
    if (item.type === "function_call_output") {
      messages.push({ role: "tool", callId: item.call_id, text: textOf(item.output) });
    }
    if (item.type !== "function_call") continue;
    if (messages.at(-1)?.role !== "assistant") messages.push({ role: "assistant", text: "" });
    const call = { id: item.call_id, name: item.name, input: parseArguments(item.arguments) };
    (messages.at(-1).toolCalls ??= []).push(call);
  }
  return messages;
}

function response(answer: Answer) {
  const { input = 0, output = 0, cached = 0 } = answer.usage ?? {};
  const reason = INCOMPLETE_REASONS[answer.finish];
  return {
    id: answer.id,
    object: "response",
    created_at: 0,
    model: answer.model,
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    output: outputItems(answer),
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + output,
    },
  };
}

function outputItems({ id, reasoning, commentary, text, toolCalls }: Answer) {
  const summary = [{ type: "summary_text", text: reasoning }];
  const message = (said: string, phase?: string) => ({
    type: "message",
    id: `msg_${phase ?? ""}${id}`,
    role: "assistant",
    status: "completed",
    phase,
    content: [{ type: "output_text", text: said, annotations: [] }],
  });
  return [
    ...(reasoning
      ? [{ type: "reasoning", id: `rs_${id}`, summary, encrypted_content: "test-signature" }]
      : []),
    ...(commentary ? [message(commentary, "commentary")] : []),
    ...(text ? [message(text, commentary && "final_answer")] : []),
    ...toolCalls.map((call) => ({
      type: "function_call",
      id: `fc_${call.id}`,
      call_id: call.id,
      name: call.name,
      namespace: call.namespace,
      arguments: call.json,
      status: "completed",
    })),
  ];
}
