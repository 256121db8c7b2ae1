import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText, decodingStream } from "@/server/platform/decode-text.mjs";

const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a byte order mark": (text) => Buffer.from(`\uFEFF${text}`),
  "UTF-16 LE": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
};

async function streamed(bytes: Buffer, size: number) {
  const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => index * size);
  const chunks = Readable.from(starts.map((start) => bytes.subarray(start, start + size)));
  return (await chunks.pipe(decodingStream()).toArray()).join("");
}

test.each(Object.entries(SAVED_AS))("reads %s, whole or in chunks of any size", async (_name, save) => {
  const texts = fc.string({ unit: "grapheme" });
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 9 }), async (text, size) => {
    expect([decodeText(save(text)), await streamed(save(text), size)]).toEqual([text, text]);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("marks each Latin-1 accent as lost, and keeps the rest", () => {
  expect(decodeText(Buffer.from("café crème", "latin1"))).toBe("caf\uFFFD cr\uFFFDme");
});

test("takes no encoding from a file's markup", async () => {
  const page = '<meta charset="windows-1252">é';
  expect([decodeText(Buffer.from(page)), await streamed(Buffer.from(page), 99)]).toEqual([page, page]);
});
