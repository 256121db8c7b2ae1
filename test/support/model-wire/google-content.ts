import { type Answer, textOf, type WireFormat, type WireMessage } from "./script";

const FINISH_REASONS = { stop: "STOP", tools: "STOP", length: "MAX_TOKENS", refusal: "SAFETY" };

export const googleContent: WireFormat = {
  name: "google",
  serves: /:(streamG|g)enerateContent/,

  read: (body, url) => ({
    model: /models\/([^:]+):/.exec(url)?.[1] ?? "",
    stream: url.includes(":stream"),
    messages: [
      { role: "system", text: textOf(body.systemInstruction?.parts) },
      ...body.contents.flatMap(readContent),
    ],
    tools: (body.tools ?? [])
      .flatMap((tool) => tool.functionDeclarations ?? [])
      .map(({ name, description, parameters, parametersJsonSchema }) => ({
        name,
        description,
        parameters: parametersJsonSchema ?? parameters,
      })),
  }),

  whole: (answer) => lastChunk(answer, parts(answer)),

  events: (answer) => ({
    content: parts(answer).map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    closing: [lastChunk(answer, [])],
  }),
};

function readContent({ role, parts }): WireMessage[] {
  if (role === "model") {
    const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
    const toolCalls = calls.map(({ name, id = name, args }) => ({ id, name, input: args }));
    return [{ role: "assistant", text: textOf(parts.filter(({ thought }) => !thought)), toolCalls }];
  }
  return parts.map(({ text, functionResponse: result }) =>
    result
      ? { role: "tool", callId: result.id ?? result.name, text: result.response.content }
      : { role, text },
  );
}

function parts({ reasoning, pieces, toolCalls }: Answer) {
  const signed = reasoning ? { thoughtSignature: "test-signature" } : {};
  return [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...pieces.map((text) => ({ text })),
    ...toolCalls.map(({ name, input }) => ({ functionCall: { name, args: input }, ...signed })),
  ];
}

function lastChunk({ finish, usage }: Answer, parts: object[]) {
  return {
    candidates: [{ content: { role: "model", parts }, finishReason: FINISH_REASONS[finish] }],
    usageMetadata: usage && {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      cachedContentTokenCount: usage.cached,
    },
  };
}
