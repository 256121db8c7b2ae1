import { crc32 } from "node:zlib";

/** One message of AWS's binary event stream. */
function frame(eventType: string, payload: object) {
  const headers = Buffer.concat(
    Object.entries({ ":message-type": "event", ":event-type": eventType }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const uint = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const withSum = (...parts: Buffer[]) => Buffer.concat([...parts, uint(crc32(Buffer.concat(parts)))]);
  return withSum(withSum(uint(16 + headers.length + body.length), uint(headers.length)), headers, body);
}

/** A reply of Bedrock's ConverseStream: a text, or signed thinking and a tool call. */
export function converseStream(reply: string | { name: string; input: object }, usage: object) {
  const at = (contentBlockIndex: number, delta: object) =>
    frame("contentBlockDelta", { contentBlockIndex, delta });
  const content =
    typeof reply === "string"
      ? [at(0, { text: reply }), frame("contentBlockStop", { contentBlockIndex: 0 })]
      : [
          at(0, { reasoningContent: { text: "Let me look." } }),
          at(0, { reasoningContent: { signature: "signed" } }),
          frame("contentBlockStop", { contentBlockIndex: 0 }),
          frame("contentBlockStart", {
            contentBlockIndex: 1,
            start: { toolUse: { toolUseId: "use_1", name: reply.name } },
          }),
          at(1, { toolUse: { input: JSON.stringify(reply.input) } }),
          frame("contentBlockStop", { contentBlockIndex: 1 }),
        ];
  return Buffer.concat([
    frame("messageStart", { role: "assistant" }),
    ...content,
    frame("messageStop", { stopReason: typeof reply === "string" ? "end_turn" : "tool_use" }),
    frame("metadata", { usage }),
  ]);
}
