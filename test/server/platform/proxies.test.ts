import dns from "node:dns";
import { afterEach, describe, expect, test, vi } from "vitest";
import { remoteSession } from "@/server/cli/remote-session";
import { loadModelCatalog } from "@/server/models/catalog";
import { testConnection } from "@/server/models/connection-test";
import { listModelChoices } from "@/server/models/model-settings";
import { proxyFor, withDirectLoopback } from "@/server/platform/proxies";
import { installationSecret, seal } from "@/server/platform/secrets";
import { sendDelivery } from "@/server/webhooks/send-delivery";
import { agentBench } from "@/test/support/agent";
import { loopbackServer } from "@/test/support/loopback-server";
import { startModelServer } from "@/test/support/model-server";
import { testContext } from "@/test/support/platform";
import { behindProxy, startProxy } from "@/test/support/proxy";
import { fetchPage } from "@/worker/agents/tools/fetch-page";
import { isPublicAddress } from "@/worker/agents/tools/public-address";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

describe("the variables", () => {
  const BOTH = { HTTP_PROXY: "http://plain.test:1", HTTPS_PROXY: "secure.test:2" };
  const hostFor = (url: string, variables = {}) => proxyFor({ ...BOTH, ...variables }, url)?.host ?? null;

  test("each serve their own scheme, and lower case wins", () => {
    expect(hostFor("http://a.test")).toBe("plain.test:1");
    expect(hostFor("https://a.test")).toBe("secure.test:2");
    expect(hostFor("https://a.test", { https_proxy: "http://lower.test:3" })).toBe("lower.test:3");
    expect(hostFor("https://a.test", { HTTPS_PROXY: " " })).toBeNull();
  });

  test("never apply to loopback", () => {
    for (const host of [
      "localhost",
      "LOCALHOST.",
      "app.localhost",
      "127.8.0.1",
      "[::1]",
      "[::ffff:127.0.0.1]",
      "0.0.0.0",
    ])
      expect(hostFor(`http://${host}:8080`)).toBeNull();
  });

  test.each([
    ["*", "https://a.test", true],
    ["b.test, .A.test", "https://api.a.test", true],
    ["*.a.test", "https://a.test", true],
    ["a.test", "https://nota.test", false],
    ["a.test:443", "https://a.test", true],
    ["a.test:8443", "https://a.test", false],
    ["192.0.2.0/24", "http://192.0.2.7:8000", true],
    ["192.0.2.0/24,2001:db8::/32", "http://198.51.100.7", false],
    ["2001:DB8:0::1", "http://[2001:db8::1]", true],
    ["[2001:db8::1]:81", "http://[2001:db8::1]:81", true],
    [",,", "https://a.test", false],
  ])("with the exceptions %s, %s is direct: %s", (exceptions, url, isDirect) => {
    for (const name of ["NO_PROXY", "no_proxy"])
      expect(hostFor(url, { [name]: exceptions }) === null).toBe(isDirect);
  });

  test("are named when they make no sense, without their value", async () => {
    const ctx = await testContext({
      MUSTER_LOCAL_URL: "http://far.test/v1",
      http_proxy: "ftp://me:secret@p.test",
    });
    const problem = (await loadModelCatalog(ctx)).problemWith("local/x");
    expect(problem).toContain("http_proxy must be");
    expect(problem).not.toContain("secret");
  });

  test("keep loopback direct for other programs too", () => {
    expect(withDirectLoopback({ NO_PROXY: "a.test" })).toEqual({ NO_PROXY: "a.test" });
    const { NO_PROXY, no_proxy } = withDirectLoopback({ ...BOTH, NO_PROXY: "a.test" });
    expect([NO_PROXY, no_proxy]).toEqual(Array(2).fill("a.test,localhost,127.0.0.1,::1"));
  });
});

test("model calls and listings go through the proxy, with its password, and loopback does not", async () => {
  const [proxy, far] = await Promise.all([startProxy("me:p@ss"), startModelServer(() => "From afar")]);
  const bench = await agentBench(
    undefined,
    {},
    { HTTP_PROXY: proxy.url, MUSTER_LOCAL_URL: behindProxy(far.url) },
  );

  expect((await bench.run({ model: "anthropic/claude-sonnet-4-6" })).outcome.answer).toBe("Done.");
  expect(proxy.asked).toEqual([]);
  expect((await listModelChoices(bench.ctx)).choices).toContain("local/test-model");
  expect((await bench.run()).outcome.answer).toBe("From afar");
  expect(proxy.asked).toEqual(
    expect.arrayContaining([
      `GET ${behindProxy(far.url)}/models`,
      `POST ${behindProxy(far.url)}/chat/completions`,
    ]),
  );
});

test("an https address is asked of the proxy as a tunnel, and a refusal is reported", async () => {
  const [proxy, far] = await Promise.all([startProxy("me:right"), startModelServer()]);
  const url = behindProxy(far.url).replace("http:", "https:");
  const testWith = async (HTTPS_PROXY: string) =>
    testConnection(await testContext({ HTTPS_PROXY, MUSTER_LOCAL_URL: url }), { model: "local/x" });

  expect((await testWith(proxy.url.replace("right", "wrong"))).message).toMatch(/Proxy.*407/);
  await testWith(proxy.url);
  expect(proxy.asked).toContain(`CONNECT ${new URL(url).host}`);
});

test("webhooks and --server go through the proxy", async () => {
  const proxy = await startProxy();
  const far = await loopbackServer((_request, response) => response.end('{"result":{"data":[]}}'));
  const ctx = await testContext({ http_proxy: proxy.url });
  const key = await installationSecret(ctx.env);
  const webhook = {
    sealedUrl: seal(key, `${behindProxy(far.url)}/hook`),
    sealedSecret: seal(key, "whsec_c2VjcmV0"),
  };
  const eventJson = JSON.stringify({
    type: "webhook.test",
    headline: "Hello",
    detail: null,
    project: null,
    path: "/",
    data: {},
  });

  expect(await sendDelivery(ctx, webhook, { id: "a", eventJson, createdAt: new Date() })).toMatchObject({
    isAccepted: true,
  });
  for (const [name, value] of Object.entries({
    http_proxy: proxy.url,
    no_proxy: "other.test",
    MUSTER_TOKEN: "token",
  }))
    vi.stubEnv(name, value);
  expect(await (await remoteSession(behindProxy(far.url), undefined)).api.projects.list()).toEqual([]);
  expect(proxy.asked).toEqual([
    `POST ${behindProxy(far.url)}/hook`,
    `GET ${behindProxy(far.url)}/api/trpc/projects.list`,
  ]);
});

describe("web_fetch behind a proxy", () => {
  async function setUp(addresses: string[]) {
    const proxy = await startProxy();
    const page = await loopbackServer((request, response) => response.end(`Page of ${request.headers.host}`));
    vi.spyOn(dns.promises, "lookup").mockResolvedValue(addresses.map((address) => ({ address, family: 4 })));
    const fetchWith = (mayConnect) =>
      fetchPage(behindProxy(page.url), {
        mayConnect,
        variables: { HTTP_PROXY: proxy.url },
        signal: new AbortController().signal,
      });
    return { proxy, page, fetchWith };
  }

  test("asks for the very address that it checked", async () => {
    const { proxy, page, fetchWith } = await setUp(["192.0.2.1"]);
    expect((await fetchWith((address) => address === "192.0.2.1")).text).toBe(
      `Page of far.test:${page.port}`,
    );
    expect(proxy.asked).toEqual([`CONNECT 192.0.2.1:${page.port}`]);
  });

  test.each([
    [["127.0.0.1"], "private or loopback"],
    [[], "cannot look up"],
  ])("refuses a name with the addresses %j, unless private ones are allowed", async (addresses, cause) => {
    const { proxy, fetchWith } = await setUp(addresses);
    await expect(fetchWith(isPublicAddress)).rejects.toThrow(cause);
    expect(proxy.asked).toEqual([]);
    expect((await fetchWith(undefined)).text).toContain("Page of far.test");
  });
});
