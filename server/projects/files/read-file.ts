import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { pipeline } from "node:stream";
import type { z } from "zod";
import { DEFAULT_LINES, MAX_OUTPUT_LENGTH, type READ_FILE } from "@/server/core/agents/tool-declarations";
import { MusterError } from "@/server/core/errors";
import { LOST_CHARACTER } from "@/server/core/text/lost-characters";
import { count } from "@/server/core/text/text";
import { decodeText, decodingStream } from "@/server/platform/decode-text.mjs";
import { type FileScope, missingFile, openFile, resolvePath } from "./workspace-paths";
import { imageTypeOf, MAX_IMAGE_BYTES, type ToolImage } from "@/server/core/agents/images";
import { formatSize } from "@/server/core/measurements/artifact-view";

const SNIFFED_BYTES = 8000;
const LOSS_NOTE =
  "Each U+FFFD may stand for a character in another encoding than UTF-8. Never write one back: edit_file keeps the characters that you do not touch.";

type ReadOptions = z.output<typeof READ_FILE.input>;

interface FileContent {
  output: string;
  images?: ToolImage[];
}

export async function readFile(
  scope: FileScope,
  options: ReadOptions,
  signal: AbortSignal,
): Promise<FileContent> {
  const target = await resolvePath(scope, options.path);
  const handle = await openFile(target);
  if (!handle) throw missingFile(target);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(SNIFFED_BYTES), 0, SNIFFED_BYTES, 0);
    const start = buffer.subarray(0, bytesRead);
    const mediaType = imageTypeOf(start);
    if (mediaType) return await readImage(handle, options.path, mediaType);
    await refuseBinary(handle, start, options.path);
    const part = await readPart(linePieces(handle, signal), options);
    return { output: part.includes(LOST_CHARACTER) ? `${part}\n[${LOSS_NOTE}]` : part };
  } finally {
    await handle.close();
  }
}

async function readImage(handle: FileHandle, name: string, mediaType: string): Promise<FileContent> {
  const { size } = await handle.stat();
  if (size > MAX_IMAGE_BYTES) {
    throw new MusterError(
      "too-large",
      `${name} is an image of ${formatSize(size)}, and at most ${formatSize(MAX_IMAGE_BYTES)} can be shown. Make a smaller copy.`,
    );
  }
  const bytes = await handle.readFile();
  // An incremental run compares this text, so it has to change with the image.
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
  return {
    output: `[An image (${mediaType}, ${formatSize(size)}, SHA-256 ${digest}).]`,
    images: [{ mediaType, data: bytes.toString("base64") }],
  };
}

async function refuseBinary(handle: FileHandle, start: Buffer, name: string): Promise<void> {
  if (!decodeText(start).includes("\0")) return;
  const size = count((await handle.stat()).size, "byte");
  throw new MusterError("invalid-input", `${name} is a binary file (${size}) and cannot be read as text.`);
}

/** The file in pieces that never span two lines, so that neither it nor one line has to fit in memory. */
async function* linePieces(handle: FileHandle, signal: AbortSignal): AsyncGenerator<string[]> {
  const bytes = handle.createReadStream({ start: 0, autoClose: false });
  // A failure of either stream ends the loop below with its error.
  for await (const text of pipeline(bytes, decodingStream(), () => undefined)) {
    signal.throwIfAborted();
    yield (text as string).match(/[^\n]+\n?|\n/g) ?? [];
  }
}

async function readPart(batches: AsyncIterable<string[]>, options: ReadOptions): Promise<string> {
  const first = Math.max(1, Math.floor(options.offset ?? 1));
  const end = first + (options.limit ?? DEFAULT_LINES);
  const withNote = (shown: string, note: string): string => `${unixLines(shown)}\n[${note}]`;
  let text = "";
  let line = 1;
  let column = 1;
  for await (const pieces of batches) {
    for (const piece of pieces) {
      if (line >= first) {
        const skipped = line === first ? Math.max(0, Math.floor(options.column ?? 1) - column) : 0;
        const room = Math.max(0, MAX_OUTPUT_LENGTH - text.length);
        const isTooLong = piece.length - skipped > room;
        if (line >= end || (isTooLong && line > first)) {
          const whole = text.slice(0, text.lastIndexOf("\n") + 1);
          return withNote(
            whole,
            `Lines ${first} to ${line - 1}. The file goes on: read on with offset ${line}.`,
          );
        }
        if (options.line_numbers && column === 1) text += `${line}\t`;
        // A cut must not fall between the two halves of a character such as an emoji.
        const part = piece.slice(skipped, skipped + room).replace(/[\uD800-\uDBFF]$/, "");
        text += part;
        if (isTooLong) {
          const next = column + skipped + part.length;
          return withNote(text, `Line ${line} goes on: read on with offset ${line} and column ${next}.`);
        }
      }
      if (piece.endsWith("\n")) [line, column] = [line + 1, 1];
      else column += piece.length;
    }
  }
  const lines = column === 1 ? line - 1 : line;
  if (lines === 0) return "[The file is empty.]";
  return unixLines(text) || `[Nothing there: the file has ${count(lines, "line")}.]`;
}

function unixLines(text: string): string {
  return text.replaceAll("\r\n", "\n");
}
