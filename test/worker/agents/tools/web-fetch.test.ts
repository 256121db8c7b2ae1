import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { toolCaller } from "@/test/support/commands";
import { loopbackServer } from "@/test/support/loopback-server";
import { scratchFolder } from "@/test/support/scratch";
import { fetchPage } from "@/worker/agents/tools/fetch-page";
import { isPublicAddress } from "@/worker/agents/tools/public-address";

const webFetch = (input, grants = { privateAddresses: true }) =>
  toolCaller(scratchFolder(), { grants })("web_fetch", input);

const serve = (body, headers = {}, status = 200) =>
  loopbackServer((_request, response) => response.writeHead(status, headers).end(body));

describe("isPublicAddress", () => {
  it("accepts the open internet", () => {
    const addresses = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"];
    expect(addresses.filter(isPublicAddress)).toEqual(addresses);
  });

  it("accepts nothing else", () => {
    const addresses = `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.1.1 198.18.0.1
      224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 ::ffff:7f00:1 64:ff9b::a00:1 2002:7f00:1:: fc00::1
      fe80::1%eth0 fec0::1 ff02::1 not-an-address`;
    expect(addresses.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  });
});

describe("web_fetch", () => {
  it("refuses loopback in every spelling, before any request", async () => {
    const server = await serve("inside");
    for (const host of [
      "127.0.0.1",
      "localhost",
      "127.1",
      "2130706433",
      "0x7f.0.0.1",
      "[::ffff:127.0.0.1]",
    ]) {
      const result = await webFetch({ url: `http://${host}:${server.port}/` }, {});
      expect(result).toEqual({ isError: true, output: expect.stringContaining("private or loopback") });
    }
    expect(server.requests).toEqual([]);
  });

  it.each(["127.0.0.1", "localhost"])("checks again after a redirect to %s", async (host) => {
    const inner = await serve("inside");
    const outer = await serve("", { location: `http://${host}:${inner.port}/` }, 302);
    // Only the first server stands for a public one.
    const options = { mayConnect: () => outer.requests.length === 0, signal: new AbortController().signal };
    await expect(fetchPage(outer.url, options)).rejects.toThrow("private or loopback");
    expect([outer.requests, inner.requests]).toEqual([["/"], []]);
  });

  it("refuses everything when the network is off, and what is not HTTP", async () => {
    const server = await serve("inside");
    const offline = await webFetch({ url: server.url }, { network: false, privateAddresses: true });
    expect([offline.output, server.requests]).toEqual([expect.stringContaining("turned off"), []]);
    expect((await webFetch({ url: "data:text/plain,hi" })).output).toContain("Only whole http");
  });

  it("follows redirects, and gives HTML as text with whole links", async () => {
    const html = '<meta charset="latin1"><script>x()</script><h1>Café</h1><a href="next">More</a>';
    const body = gzipSync(Buffer.from(`${html}<table><tr><td>a<td>b</table>`, "latin1"));
    const page = await serve(body, { "content-type": "text/html", "content-encoding": "gzip" });
    const moved = await serve("", { location: `${page.url}/docs/` }, 301);
    expect((await webFetch({ url: `http://localhost:${moved.port}` })).output).toBe(
      `[Redirected to ${page.url}/docs/]\nCafé\n\nMore [${page.url}/docs/next]\na | b | `,
    );
  });

  it("gives a long page in parts, and stops reading a huge one", async () => {
    const { url } = await serve("x".repeat(3_000_000));
    expect((await webFetch({ url })).output).toMatch(/^x{30000}\n\[.*offset 30000\.\]$/);
    expect((await webFetch({ url, offset: 2_097_150 })).output).toMatch(/^xx\n\[Only the first 2 MB/);
  });

  it("reports an error status, a binary file and a redirect loop", async () => {
    const cases = [
      [await serve("Gone", {}, 404), "status 404.]\nGone"],
      [await serve("\0PNG", { "content-type": "image/png" }), "binary file (image/png)"],
      [await serve("", { location: "/" }, 302), "more than 10 times"],
    ];
    for (const [{ url }, text] of cases) {
      expect(await webFetch({ url })).toEqual({ isError: true, output: expect.stringContaining(text) });
    }
  });
});
