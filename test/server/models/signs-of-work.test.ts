import { expect, test } from "vitest";
import { agentBench, MODELS } from "@/test/support/agent";
import { loopbackServer } from "@/test/support/loopback-server";
import { badRequest, callTool } from "@/test/support/model-server";

test("a server's keep-alive comments count as activity", async () => {
  let activities = 0;
  const server = await loopbackServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    response.setHeader("content-type", "text/event-stream");
    for (let pings = 0; pings < 3; pings++) {
      const before = activities;
      response.write(": still working\n\n");
      await expect.poll(() => activities).toBeGreaterThan(before);
    }
    response.end(
      `data: ${JSON.stringify({ choices: [{ delta: { content: "Done" }, finish_reason: "stop" }] })}\n\n`,
    );
  });
  const bench = await agentBench(undefined, {}, { MUSTER_LOCAL_URL: server.url });
  const { outcome } = await bench.run({ observer: { onActivity: () => activities++ } });

  expect(outcome.answer).toBe("Done");
});

test("OpenAI is asked for reasoning summaries, until it refuses them", async () => {
  const bench = await agentBench(({ body, turn }) => {
    if (body.reasoning.summary)
      return badRequest("Your organization must be verified to generate reasoning summaries.");
    return turn === 1 ? callTool("list_files") : "Done";
  });
  const { outcome } = await bench.run({ model: MODELS.openai, effort: "high" });

  expect(outcome.answer).toBe("Done");
  expect(bench.model.requests.map(({ body }) => body.reasoning)).toEqual([
    { effort: "high", summary: "auto" },
    { effort: "high" },
    { effort: "high" },
  ]);
});
