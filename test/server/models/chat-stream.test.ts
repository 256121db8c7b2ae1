import fc from "fast-check";
import { expect, test } from "vitest";
import { loadModelCatalog } from "@/server/models/catalog";
import { mendStream } from "@/server/models/chat-stream";
import { requestReply } from "@/server/models/model-request";
import { loopbackServer } from "@/test/support/loopback-server";
import { testContext } from "@/test/support/platform";

const USAGE = { choices: [], usage: { prompt_tokens: 7, completion_tokens: 2 } };
const delta = (fields, finish?) => ({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
const calling = (call) => delta({ tool_calls: [{ index: 0, id: "a", ...call }] });
const READ = { name: "read_file", arguments: '{"path":"a.txt"}' };
const END = [delta({}, "tool_calls"), "[DONE]"];
const streamOf = (events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

async function replyReader() {
  let body = "";
  const server = await loopbackServer((_request, response) =>
    response.setHeader("content-type", "text/event-stream").end(body),
  );
  const catalog = await loadModelCatalog(await testContext({ MUSTER_LOCAL_URL: server.url }));
  return (sent: string) => {
    body = sent;
    const prompt = [{ role: "user", content: [{ type: "text", text: "Hello" }] }];
    return requestReply(catalog.locate("local/test-model"), { prompt });
  };
}

test("reads a tool call however the server spells it", async () => {
  const read = await replyReader();
  const asObject = { function: { ...READ, arguments: { path: "a.txt" } } };
  for (const body of [
    streamOf([calling(asObject), ...END]),
    streamOf([calling({ id: 7, function: READ }), ...END]),
    streamOf([calling({}), calling({ function: READ }), ...END]),
    streamOf([delta({ function_call: READ }), ...END]),
    streamOf([calling({ function: READ }), USAGE, "[DONE]"]),
  ]) {
    expect.soft(await read(body), body).toMatchObject({
      fault: null,
      parts: [{ toolName: READ.name, input: READ.arguments }],
    });
  }
});

test("takes a stream for whole when its end shows that it is", async () => {
  const read = await replyReader();
  const text = delta({ content: "Fine" });
  for (const body of [
    streamOf([text, USAGE, "[DONE]"]),
    streamOf([text, USAGE, "[DONE]"]).replaceAll("\n", "\r\n"),
    streamOf([text, USAGE, "[DONE]"]).trimEnd(),
    streamOf([delta({ content: "Fine" }, ""), { ...USAGE, choices: null, error: null }, "[DONE]"]),
    streamOf([text, delta({}, "stop"), { ...USAGE, ...delta({}, "") }]),
  ]) {
    expect
      .soft(await read(body), body)
      .toMatchObject({ fault: null, parts: [{ text: "Fine" }], tokens: { inputTokens: 7 } });
  }
  expect((await read(streamOf([text, delta({}, "length"), USAGE, "[DONE]"]))).finish.unified).toBe("length");
});

test("does not take a stream that was really cut for whole", async () => {
  const read = await replyReader();
  const text = delta({ content: "Half of" });
  for (const events of [
    [text],
    [text, "[DONE]"],
    [text, USAGE],
    [USAGE, text, "[DONE]"],
    [text, { error: { message: "Upstream closed" } }, USAGE, "[DONE]"],
    [text, { object: "error", message: "Engine died" }, USAGE, "[DONE]"],
    [text, delta({}, "abort"), USAGE, "[DONE]"],
  ]) {
    expect.soft((await read(streamOf(events))).fault?.kind, JSON.stringify(events)).toBe("cut-off");
  }
});

test("passes a proper stream on unchanged, wherever its bytes are split", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: "grapheme" })),
    fc.integer({ min: 1, max: 40 }),
    async (texts, size) => {
      const bytes = Buffer.from(
        `: ping\n\n${streamOf([...texts.map((content) => delta({ content })), delta({}, "stop"), USAGE, "[DONE]"])}`,
      );
      const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      const mended = [];
      for await (const piece of mendStream(pieces)) mended.push(piece);
      expect(Buffer.concat(mended).toString()).toBe(bytes.toString());
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 40 });
});
