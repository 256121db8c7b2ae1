import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startModelServer } from "@/test/support/model-server";
import { anthropicCache, briefedFanOut, longBrief } from "@/test/support/prompt-cache";
import { setUpRuns } from "@/test/support/runs";
import { report } from "./support";

const AGENTS = 40;
const BRIEF = longBrief(40_000);

const PIPELINE = `const brief = ${JSON.stringify(BRIEF)};
  return pipeline(Array.from({ length: ${AGENTS} }, (_, i) => i),
    (i) => agent("Name item " + i).then(() => i),
    (i) => agent(brief + "\\nTask " + i));`;

test.each([
  ["at once", briefedFanOut(BRIEF, AGENTS), 8],
  // With room for all, so that each starts as it arrives and none is known beforehand.
  ["from a pipeline", PIPELINE, 2 * AGENTS],
])("siblings with a long brief, %s", async (how, body, concurrency) => {
  const cache = anthropicCache(undefined, { readingMs: 300 });
  let arrivals = 0;
  const model = await startModelServer(async (request) => {
    if (!request.prompt.startsWith("Name item")) return cache.respond(request);
    await sleep(200 * ++arrivals);
    return "Named.";
  });
  const runs = await setUpRuns({ variables: model.variablesFor("anthropic") });
  expect(await runs.run(body, { model: "anthropic/claude-sonnet-4-6", concurrency })).toMatchObject({
    status: "completed",
  });
  const { input, cached, cacheWrite } = cache.tokens;
  report(
    `Input price of ${AGENTS} siblings with a 40 kB brief, ${how}, as a share of that with no cache`,
    cache.priceShare(),
    0.2,
    `Of ${input} tokens, ${cached} were read from the cache and ${cacheWrite} written to it.`,
  );
});
