import fc from "fast-check";
import { expect, test } from "vitest";
import { WholeChunkEncoderStream } from "@/server/web/text-encoder-stream";

const encode = (chunks: string[], encoder) =>
  new Response(ReadableStream.from(chunks).pipeThrough(encoder)).arrayBuffer();

test("gives the bytes of the whole text, wherever its chunks split a character", async () => {
  const chunk = fc.string({ unit: fc.constantFrom("a", "é", "\ud83d", "\ude00"), maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(fc.array(chunk), async (chunks) => {
      expect(Buffer.from(await encode(chunks, new WholeChunkEncoderStream()))).toEqual(
        Buffer.from(chunks.join("")),
      );
    }),
    { seed: 4780 },
  );
});
