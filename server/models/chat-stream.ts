/** Servers differ from Chat Completions in small ways, for each of which the SDK would throw a whole reply away. */
import { isRecord } from "@/server/core/json";

type Chunk = Record<string, unknown>;

export async function* mendStream(
  bytes: AsyncIterable<Uint8Array> | Uint8Array[],
): AsyncGenerator<Uint8Array> {
  const [decoder, mender] = [new TextDecoder(), new ChunkMender()];
  let rest = "";
  for await (const piece of bytes) {
    const lines = decoder.decode(piece, { stream: true }).split("\n");
    lines[0] = rest + (lines[0] ?? "");
    rest = lines.pop() ?? "";
    yield Buffer.from(lines.map((line) => `${mender.mendLine(line)}\n`).join(""));
  }
  // The SDK drops a last event that no blank line follows.
  const last = mender.mendLine(rest);
  if (rest) yield Buffer.from(last === rest ? rest : `${last}\n\n`);
}

class ChunkMender {
  private hasEnded = false;
  private hasUsage = false;

  mendLine(line: string): string {
    if (!line.startsWith("data:")) return line;
    const data = line.slice("data:".length).trim();
    if (data === "[DONE]") return this.missingFinish() + line;
    const chunk = parseChunk(data);
    return chunk ? `data: ${JSON.stringify(this.mendChunk(chunk))}` : line;
  }

  /** A gateway may close a broken stream with `[DONE]` too, but only a whole reply has its usage at the end. */
  private missingFinish(): string {
    if (this.hasEnded || !this.hasUsage) return "";
    return `data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }] })}\n\n`;
  }

  private mendChunk({ error, ...chunk }: Chunk): Chunk {
    const choices = records(chunk.choices).map(mendChoice);
    this.hasEnded ||= Boolean(error) || choices.some((choice) => choice.finish_reason);
    if (choices.length > 0 || chunk.usage) this.hasUsage = isRecord(chunk.usage);
    if (!error) return { ...chunk, choices };
    // OpenAI's SDK sees an error only where there are no choices. The other keeps its metadata only where there are.
    return isRecord(error) && error.metadata ? { ...chunk, choices, error } : { ...chunk, error };
  }
}

function mendChoice(choice: Chunk): Chunk {
  const mended = { ...choice, finish_reason: choice.finish_reason === "" ? null : choice.finish_reason };
  if (!isRecord(choice.delta)) return mended;
  const { function_call: legacyCall, tool_calls: calls, ...delta } = choice.delta;
  const all = calls ?? (isRecord(legacyCall) ? { index: 0, function: legacyCall } : undefined);
  return { ...mended, delta: { ...delta, tool_calls: all ? records(all).map(mendCall) : undefined } };
}

function mendCall(call: Chunk): Chunk {
  const called = isRecord(call.function) ? call.function : {};
  const given = called.arguments ?? undefined;
  const text = typeof given === "string" || given === undefined ? given : JSON.stringify(given);
  const id = typeof call.id === "number" ? String(call.id) : call.id;
  return { ...call, id, function: { ...called, arguments: text } };
}

function parseChunk(data: string): Chunk | null {
  try {
    const chunk: unknown = JSON.parse(data);
    // Some servers report an error as a bare object, which must not pass for an empty chunk.
    return isRecord(chunk) && ("choices" in chunk || "usage" in chunk || "error" in chunk) ? chunk : null;
  } catch {
    return null;
  }
}

function records(value: unknown): Chunk[] {
  return [value].flat().filter(isRecord);
}
