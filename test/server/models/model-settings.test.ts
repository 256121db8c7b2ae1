import { expect, test } from "vitest";
import { loadModelCatalog } from "@/server/models/catalog";
import { testConnection } from "@/server/models/connection-test";
import { setLimits } from "@/server/models/model-limits";
import {
  getModelSettings,
  listModelChoices,
  removePrice,
  setAlias,
  setDefaultModel,
  setPrice,
} from "@/server/models/model-settings";
import {
  removeProvider,
  saveServer,
  setProviderCeiling,
  setProviderKey,
} from "@/server/models/provider-settings";
import { setPriceList } from "@/server/models/refresh-prices";
import { readsFileThenRepeatsIt } from "@/test/support/local-servers";
import { startModelServer } from "@/test/support/model-server";
import { person, testContext } from "@/test/support/platform";

const KEY = "test-key-0123456789";
const withVariables = (ctx, variables) => ({ ...ctx, env: { ...ctx.env, variables } });

test("a stored key reaches its provider, and nothing else shows it", async () => {
  const model = await startModelServer(({ headers }) => ({
    status: 401,
    body: `Unknown key ${headers["x-api-key"]}`,
  }));
  const ctx = await testContext({ ANTHROPIC_BASE_URL: model.url });
  await setProviderKey(ctx, { provider: "anthropic", key: ` ${KEY}\r\n` });
  const result = await testConnection(ctx, { provider: "anthropic" });
  const [settings, audit] = [await getModelSettings(ctx), await ctx.db.auditEntry.findMany()];

  expect(model.requests[0].headers["x-api-key"]).toBe(KEY);
  expect(result).toMatchObject({ ok: false, message: expect.stringContaining("rejected the key") });
  expect(settings.providers[0]).toMatchObject({ name: "anthropic", hasKey: true, problem: null });
  expect(audit).toMatchObject([{ action: "provider.key" }]);
  expect(JSON.stringify([result, settings, audit, await ctx.db.provider.findMany()])).not.toContain(KEY);

  const elsewhere = await loadModelCatalog(withVariables(ctx, { MUSTER_SECRET: "another-machine-secret" }));
  expect(elsewhere.problemWith("anthropic/claude-opus-5")).toContain("MUSTER_SECRET");
});

test("a named server can be added, tested, made the default and removed", async () => {
  const model = await startModelServer(readsFileThenRepeatsIt);
  const ctx = await testContext();
  await saveServer(ctx, { provider: "Lab", url: model.url, key: KEY });
  expect(await testConnection(ctx, { provider: "lab" })).toMatchObject({
    ok: true,
    models: ["lab/test-model"],
  });
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);

  await setDefaultModel(ctx, { model: "lab/test-model" });
  const choices = await listModelChoices({ ...ctx, actor: person("viewer") });
  expect(choices).toEqual({ defaultModel: "lab/test-model", choices: ["lab/test-model"] });
  expect((await loadModelCatalog({ ...ctx, env: { ...ctx.env, model: "local/x" } })).defaultModel).toBe(
    "local/x",
  );

  await removeProvider(ctx, { provider: "lab" });
  expect((await loadModelCatalog(ctx)).problemWith("lab/test-model")).toContain("no provider named lab");
});

test("a stored key does not follow its provider to another server", async () => {
  const ctx = await testContext();
  const hasKey = async () => (await getModelSettings(ctx)).providers.at(-1).hasKey;
  await saveServer(ctx, { provider: "lab", url: "http://127.0.0.1:1/v1", key: KEY });
  await saveServer(ctx, { provider: "lab", url: "http://127.0.0.1:1/api/v1" });
  expect(await hasKey()).toBe(true);
  await saveServer(ctx, { provider: "lab", url: "http://127.0.0.1:2/v1" });
  expect(await hasKey()).toBe(false);
});

test("refuses bad input, and anyone but an admin in person, and changes nothing", async () => {
  const ctx = await testContext({ OPENAI_API_KEY: KEY });
  const cases = [
    [setProviderKey, { provider: "openai", key: "other" }, "comes from OPENAI_API_KEY"],
    [setProviderKey, { provider: "google", key: "two words" }, "key alone"],
    [saveServer, { provider: "openai", url: "http://127.0.0.1:1" }, "built-in"],
    [saveServer, { provider: "lab", url: "file:///models" }, "base URL"],
    [removeProvider, { provider: "nowhere" }, "no provider named nowhere"],
    [setProviderCeiling, { provider: "local", ceiling: 0 }, "ceiling"],
    [testConnection, { provider: "nowhere" }, "no provider named nowhere"],
    [setDefaultModel, { model: "anthropic/claude-opus-5" }, "ANTHROPIC_API_KEY"],
    [setAlias, { name: "sonnet", model: "openai/*" }, "one model"],
    [setAlias, { name: "inherit", model: "openai/gpt-5" }, "name"],
    [setPrice, { model: "bare", input: 1, output: 1 }, "provider/model"],
    [setPrice, { model: "local/x", input: -1, output: Number.NaN }, "input"],
    [setLimits, { model: "local/x", contextTokens: 0.5 }, "whole number"],
    [setLimits, { model: "nowhere/x", contextTokens: 4096 }, "no provider named nowhere"],
    [setLimits, { model: "local/x", contextTokens: 4096, maxOutputTokens: 4096 }, "no room for a prompt"],
    [testConnection, { model: "bare" }, "provider/model"],
    [setPriceList, { list: "other" }, "list"],
    [removePrice, { model: "local/x" }, "No price"],
  ];
  for (const [service, input, message] of cases) {
    await expect(service(ctx, input)).rejects.toThrow(message);
    for (const actor of [person("member"), { ...person(), kind: "agent" }]) {
      await expect(service({ ...ctx, actor }, input)).rejects.toMatchObject({ code: "forbidden" });
    }
  }
  await expect(getModelSettings({ ...ctx, actor: person("member") })).rejects.toMatchObject({
    code: "forbidden",
  });
  expect(await ctx.db.auditEntry.count()).toBe(0);
});

test("a limit that is left out stays, and the last one to be removed takes its row along", async () => {
  const ctx = await testContext();
  await setLimits(ctx, { model: "Local/qwen3#high", contextTokens: 8192 });
  await setLimits(ctx, { model: "local/qwen3", maxOutputTokens: 2048 });
  expect((await getModelSettings(ctx)).limits).toEqual([
    { model: "local/qwen3", contextTokens: 8192, maxOutputTokens: 2048 },
  ]);
  await setLimits(ctx, { model: "local/qwen3", contextTokens: null, maxOutputTokens: null });
  expect((await getModelSettings(ctx)).limits).toEqual([]);
});

test("a picker offers what a local server lists, and does without it while the server is down", async () => {
  const model = await startModelServer();
  const ctx = await testContext({ MUSTER_LOCAL_URL: model.url });
  const viewer = { ...ctx, actor: person("viewer") };
  expect((await listModelChoices(viewer)).choices).toEqual(["local/test-model"]);
  await model.close();
  expect((await listModelChoices(viewer)).choices).toEqual([]);
});
