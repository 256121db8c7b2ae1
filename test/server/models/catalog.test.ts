import { expect, test } from "vitest";
import { loadModelCatalog } from "@/server/models/catalog";
import { removePrice, setAlias, setPrice } from "@/server/models/model-settings";
import { testContext } from "@/test/support/platform";

const variables = { MUSTER_LOCAL_URL: "http://127.0.0.1:1/v1", ANTHROPIC_API_KEY: "test-key" };
const RUN = "local/run-model";

test("resolves what scripts call a model, and falls back to the run's with a warning", async () => {
  const ctx = await testContext(variables);
  await setAlias(ctx, { name: "Haiku", model: "local/small#low" });
  await setAlias(ctx, { name: "their-proxy/*", model: "anthropic/*" });
  await setAlias(ctx, { name: "their-proxy/special", model: "local/special" });
  const catalog = await loadModelCatalog(ctx);

  for (const [name, model] of [
    [undefined, RUN],
    ["inherit", RUN],
    ["haiku", "local/small#low"],
    ["HAIKU[1m]", "local/small#low"],
    ["haiku#high", "local/small#high"],
    ["Local/org/Model:7b#max", "local/org/Model:7b#max"],
    ["their-proxy/claude-opus-5#high", "anthropic/claude-opus-5#high"],
    ["their-proxy/special", "local/special"],
    ["claude-sonnet-4-6[1m]", "anthropic/claude-sonnet-4-6"],
    ["run-model", RUN],
  ]) {
    expect.soft(catalog.resolve(name, RUN), name).toEqual({ model, warning: null });
  }
  for (const name of ["sonnet", "gpt-5", "openai/gpt-5", "nowhere/model", "constructor", "a b/c"]) {
    const { model, warning } = catalog.resolve(name, RUN);
    expect(model).toBe(RUN);
    expect(warning).toContain(`"${name}", so ${RUN} is used`);
  }
  expect(catalog.choices()).toEqual(expect.arrayContaining(["local/small#low", "anthropic/claude-opus-5-5"]));
  expect(catalog.choices().filter((model) => /^openai|\*/.test(model))).toEqual([]);
});

test("says why a model cannot be called", async () => {
  const catalog = await loadModelCatalog(await testContext({ MUSTER_LOCAL_URL: "localhost:11434" }));

  expect(catalog.defaultModel).toBeNull();
  expect(catalog.problemWith("sonnet")).toContain("provider/model");
  expect(catalog.problemWith("nowhere/model")).toContain("anthropic, openai, google, openrouter, local");
  expect(catalog.problemWith("google/gemini-3.5-flash")).toContain("GOOGLE_GENERATIVE_AI_API_KEY");
  expect(catalog.problemWith("local/model")).toContain("MUSTER_LOCAL_URL");
});

test("reads base URLs as people write them", async () => {
  const origin = "http://127.0.0.1:1";
  const catalog = await loadModelCatalog(
    await testContext({
      ...variables,
      MUSTER_LOCAL_URL: `${origin}/v1/chat/completions`,
      ANTHROPIC_BASE_URL: `${origin}/`,
      GEMINI_API_KEY: "test-key",
      GOOGLE_GEMINI_BASE_URL: origin,
    }),
  );
  const urls = ["local", "anthropic", "google"].map((name) => catalog.locate(`${name}/model`).provider.url);
  expect(urls).toEqual([`${origin}/v1`, `${origin}/v1`, `${origin}/v1beta`]);
});

test("prices cached tokens at their own rates, and an unknown model as unknown", async () => {
  const ctx = await testContext(variables);
  const tokens = { inputTokens: 2000, outputTokens: 1000, cacheReadTokens: 60_000, cacheWriteTokens: 4000 };
  const costOf = async (model) => (await loadModelCatalog(ctx)).costOf(model, tokens);
  const catalog = await loadModelCatalog(ctx);

  // $3 in, $15 out, $0.30 to read the cache and $3.75 to write it, per million.
  expect(await costOf("anthropic/claude-sonnet-4-5#high")).toBe(0.054);
  expect(await costOf("local/gpt-4o")).toBeNull();
  expect(catalog.isPriced("local/gpt-4o")).toBe(false);
  expect(catalog.isPriced("anthropic/claude-sonnet-4-5")).toBe(true);

  await setPrice(ctx, { model: "local/gpt-4o", input: 1, output: 2, cacheRead: 0.5 });
  await setPrice(ctx, { model: "anthropic/claude-sonnet-4-5", input: 0, output: 0 });
  expect(await costOf("local/gpt-4o#low")).toBe(0.038);
  expect(await costOf("anthropic/claude-sonnet-4-5")).toBe(0);
  await removePrice(ctx, { model: "local/gpt-4o" });
  expect(await costOf("local/gpt-4o")).toBeNull();
});

test("every suggested model has a price", async () => {
  const keys = { ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k", GOOGLE_API_KEY: "k" };
  const catalog = await loadModelCatalog(await testContext(keys));
  expect(catalog.choices().length).toBeGreaterThan(6);
  expect(catalog.choices().filter((model) => !catalog.isPriced(model))).toEqual([]);
});
