import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { publicUrl } from "@/server/platform/public-url";
import { MAX_BODY_BYTES } from "@/server/web/limited-request";
import { openWebServer, type RequestHandler } from "@/server/web/web-server";
import { testContext } from "@/test/support/platform";

const countBody: RequestHandler = async (request, response) => {
  response.end(String((await text(request)).length));
};

async function start(handler = countBody, variables = {}) {
  const ctx = await testContext({ MUSTER_LOG_LEVEL: "silent", ...variables });
  const server = await openWebServer(ctx, { host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  server.serve(handler);
  /** fetch would not send a Host of our choosing. */
  async function send(headers: Record<string, string | number>, body?: Buffer) {
    const request = http.request(server.url, { method: "POST", headers, agent: false });
    request.on("error", () => undefined).end(body);
    const [response] = await once(request, "response");
    return { status: response.statusCode, body: await text(response) };
  }
  return { ctx, server, send };
}

describe("the web server", () => {
  it("takes a free port, answers the health check and records its address", async () => {
    const { ctx, server } = await start();
    expect(await (await fetch(`${server.url}/api/health`)).json()).toEqual({ status: "ok" });
    expect(await publicUrl(ctx)).toBe(`http://127.0.0.1:${server.port}`);
  });

  it("says plainly that a port is busy, and keeps the recorded address", async () => {
    const { ctx, server } = await start();
    await expect(openWebServer(ctx, server)).rejects.toThrow(`Port ${server.port} is in use`);
    expect(await publicUrl(ctx)).toBe(server.url);
  });

  it("answers only to its own host names", async () => {
    const { send } = await start(countBody, { MUSTER_URL: "https://muster.example.com" });
    for (const host of ["localhost:4780", "LOCALHOST", "[::1]:9", "muster.example.com"]) {
      expect((await send({ host })).status, host).toBe(200);
    }
    for (const host of ["example.com", "localhost.example.com", "example.com@localhost", "192.0.2.1", "["]) {
      expect(await send({ host, "x-forwarded-host": "localhost" }), host).toEqual({
        status: 403,
        body: expect.stringContaining("MUSTER_URL"),
      });
    }
  });

  it("takes requests only from its own pages", async () => {
    const { server, send } = await start(countBody, { MUSTER_URL: "https://muster.example.com" });
    for (const origin of [server.url, "https://muster.example.com"]) {
      expect((await send({ origin })).status, origin).toBe(200);
    }
    for (const origin of ["https://example.com", "http://127.0.0.1:1", "http://muster.example.com", "null"]) {
      expect((await send({ origin })).status, origin).toBe(403);
    }
  });

  it("refuses a body past the limit, whether or not it states its length", async () => {
    const { send } = await start();
    const chunked = { "transfer-encoding": "chunked" };
    expect((await send({ "content-length": MAX_BODY_BYTES + 1 })).status).toBe(413);
    expect((await send(chunked, Buffer.alloc(MAX_BODY_BYTES + 1))).status).toBe(413);
    expect((await send(chunked, Buffer.alloc(MAX_BODY_BYTES))).body).toBe(String(MAX_BODY_BYTES));
  });

  it("closes while an event stream is open", async () => {
    const { server } = await start(async (_request, response) => void response.write("data: 1\n\n"));
    const stream = await fetch(server.url);
    await server.close();
    await expect(stream.text()).rejects.toThrow();
  });
});
