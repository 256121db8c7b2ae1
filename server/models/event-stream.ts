/** Some servers answer a request for a stream with one document. The SDKs would read it as an empty stream. */
import { isRecord, parseJson } from "@/server/core/json";

type Chunks = AsyncIterable<Uint8Array>;

const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;

/** The body of a successful response as events. It throws for an error or a web page in place of a reply. */
export async function asEventStream(body: Chunks): Promise<Chunks | Uint8Array[]> {
  const chunks = body[Symbol.asyncIterator]();
  // Streams come under wrong content types too, so only the first character tells.
  const head = await readFirstText(chunks);
  const opening = head.toString().trimStart()[0];
  const all = prepend(head, { [Symbol.asyncIterator]: () => chunks });
  if (opening !== "{" && opening !== "<") return all;

  const text = await readAll(all);
  const reply = parseJson(text);
  if (isRecord(reply) && Array.isArray(reply.choices) && reply.choices.length > 0) {
    const event = { ...reply, choices: reply.choices.filter(isRecord).map(asDelta) };
    return [Buffer.from(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`)];
  }
  if (isRecord(reply) && reply.error) throw Object.assign(new Error(text), { responseBody: text });
  throw new Error(
    `The server sent neither a stream nor a chat completion. Check its base URL. It sent: ${text}`,
  );
}

function asDelta({ message, ...choice }: Record<string, unknown>): Record<string, unknown> {
  if (!isRecord(message)) return choice;
  const calls = Array.isArray(message.tool_calls) ? message.tool_calls.filter(isRecord) : [];
  const delta = { ...message, tool_calls: calls.map((call, index) => ({ ...call, index })) };
  return { ...choice, delta, finish_reason: choice.finish_reason ?? "stop" };
}

/** Blank space keeps a connection open while the model works, and is dropped. */
async function readFirstText(chunks: AsyncIterator<Uint8Array>): Promise<Buffer> {
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    const chunk = Buffer.from(next.value);
    if (chunk.toString().trim() !== "") return chunk;
  }
  return Buffer.alloc(0);
}

async function* prepend(head: Uint8Array, rest: Chunks): AsyncGenerator<Uint8Array> {
  yield head;
  yield* rest;
}

async function readAll(chunks: Chunks): Promise<string> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) throw new Error("The server's reply is larger than 64 MB.");
    parts.push(chunk);
  }
  return Buffer.concat(parts).toString();
}
