import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { estimateTokens } from "@/server/models/model-messages";
import { countImages, imageMessages, withSentImages } from "@/server/models/tool-images";
import { agentBench, MODELS } from "@/test/support/agent";
import { PNG } from "@/test/support/images";
import { callTool } from "@/test/support/model-server";

const data = PNG.toString("base64");
const url = `data:image/png;base64,${data}`;
const lookOnce = ({ turn }) => (turn === 1 ? callTool("read_file", { path: "shot.jpg" }) : "A dot.");

test("an image reaches each provider in its own form, by its real type", async () => {
  const { run, model, directory } = await agentBench(lookOnce);
  fs.writeFileSync(path.join(directory, "shot.jpg"), PNG);
  const lastParts = {
    local: (body) => [body.messages.at(-1).content.at(-1), { type: "image_url", image_url: { url } }],
    anthropic: (body) => [
      body.messages.at(-1).content,
      [
        { type: "tool_result" },
        { type: "text" },
        { source: { type: "base64", media_type: "image/png", data } },
      ],
    ],
    openai: (body) => [body.input.at(-1).content.at(-1), { type: "input_image", image_url: url }],
    google: (body) => [body.contents.at(-1).parts.at(-1), { inlineData: { mimeType: "image/png", data } }],
  };
  for (const [provider, read] of Object.entries(lastParts)) {
    const { outcome } = await run({ model: MODELS[provider] });
    expect(outcome).toMatchObject({ status: "answered", answer: "A dot." });
    const [sent, expected] = read(model.requests.at(-1).body);
    expect(sent, provider).toMatchObject(expected);
  }
});

test.each([
  [400, "unknown variant `image_url`, expected `text`"],
  [400, "messages[3].content must be a string"],
  [404, "No endpoints found that support image input"],
  [500, "image input is not supported - hint: you may need to provide the mmproj"],
])("a model that refuses images with %i (%s) gets a note in their place", async (status, message) => {
  const { run, model, directory } = await agentBench((request) =>
    JSON.stringify(request.body).includes(data)
      ? { status, body: { error: { message } } }
      : lookOnce(request),
  );
  fs.writeFileSync(path.join(directory, "shot.jpg"), PNG);
  const { outcome, messages } = await run();
  expect(outcome.status).toBe("answered");
  expect(model.requests).toHaveLength(3);
  expect(model.requests[2].toolResults[0].output).toMatch(
    /^\[An image .*\n\[The image cannot be shown to you/,
  );
  expect(messages).toContainEqual({ role: "notice", text: expect.stringContaining(message) });
});

test("only the latest images are sent, and one counts as a screenshot's tokens whatever its size", () => {
  const images = [{ mediaType: "image/png", data: "A".repeat(400_000) }];
  const result = { role: "tool", callId: "1", name: "shot", output: "", isError: false, images };
  const sentOf = (total: number) =>
    imageMessages(withSentImages(Array(total).fill(result), { takesImages: true }));
  expect([8, 9, 12, 13].map((total) => countImages(sentOf(total)))).toEqual([8, 5, 8, 5]);
  expect(estimateTokens(sentOf(1))).toBeLessThan(1600);
});
