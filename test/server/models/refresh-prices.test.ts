import { expect, test } from "vitest";
import { loadModelCatalog } from "@/server/models/catalog";
import { getModelSettings } from "@/server/models/model-settings";
import { setPriceList } from "@/server/models/refresh-prices";
import { loopbackServer } from "@/test/support/loopback-server";
import { testContext } from "@/test/support/platform";

const MILLION_IN = { inputTokens: 1_000_000, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
const model = (id: string, prices: unknown) => ({
  id,
  match: { equals: id },
  context_window: 64_000,
  prices,
});
const LIST = [
  {
    id: "anthropic",
    name: "Anthropic",
    api_pattern: "",
    models: [
      model("claude-new", [
        { prices: { input_mtok: 9 } },
        { constraint: { start_date: "2020-01-01" }, prices: { input_mtok: 7 } },
      ]),
      model("claude-sonnet-4-6", { input_mtok: "a form of the future" }),
    ],
  },
];

async function setUp() {
  const answer = { status: 200, body: JSON.stringify(LIST) };
  const { url } = await loopbackServer((_request, response) =>
    response.writeHead(answer.status).end(answer.body),
  );
  const ctx = await testContext({ MUSTER_PRICES_URL: `${url}/data.json` });
  const costOf = async (id: string) => (await loadModelCatalog(ctx)).costOf(`anthropic/${id}`, MILLION_IN);
  return { ctx, answer, costOf };
}

test("a refresh prices a new model, and the bundled list fills in what it lacks or garbles", async () => {
  const { ctx, costOf } = await setUp();
  const bundled = [await costOf("claude-sonnet-4-6"), await costOf("claude-opus-5-5")];
  expect(await costOf("claude-new")).toBeNull();

  expect(await setPriceList(ctx, { list: "latest" })).toMatchObject({ ok: true });
  expect(await costOf("claude-new")).toBe(7);
  expect((await loadModelCatalog(ctx)).limitsOf("anthropic/claude-new").listedTokens).toBe(64_000);
  expect([await costOf("claude-sonnet-4-6"), await costOf("claude-opus-5-5")]).toEqual(bundled);

  await setPriceList(ctx, { list: "bundled" });
  expect(await costOf("claude-new")).toBeNull();
  expect((await getModelSettings(ctx)).pricesDownloadedAt).toBeNull();
});

test("a refresh that fails names the cause and changes nothing", async () => {
  const { ctx, answer, costOf } = await setUp();
  await setPriceList(ctx, { list: "latest" });
  for (const [status, body, cause] of [
    [503, "", "HTTP 503"],
    [200, "<html>Sign in</html>", "no price list"],
    [200, "[]", "no price list"],
  ]) {
    Object.assign(answer, { status, body });
    expect(await setPriceList(ctx, { list: "latest" })).toEqual({
      ok: false,
      message: expect.stringContaining(cause),
    });
  }
  expect(await costOf("claude-new")).toBe(7);
});
