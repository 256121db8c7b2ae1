import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { ErrorCode } from "@/server/core/errors";
import { type Binding, closeServer, listen } from "@/server/platform/listen";
import type { Platform } from "@/server/platform/platform";
import { servedUrlSetting } from "@/server/platform/public-url";
import { LimitedRequest, MAX_BODY_BYTES } from "./limited-request";
import { createRequestGuard, isWildcard, urlHostname } from "./request-guard";
import { PEER_ADDRESS_HEADER, REQUESTED_PATH_HEADER } from "./request-headers";

export type RequestHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface WebServer extends Binding {
  /** Where it listens, without a closing slash. */
  url: string;
  /** Requests wait until this is called, so the port can be taken before the slow parts load. */
  serve(handler: RequestHandler): void;
  close(): Promise<void>;
}

const TOO_LARGE = `A request may hold at most ${MAX_BODY_BYTES / 1024 / 1024} MB.`;

export async function openWebServer(platform: Platform, binding: Binding): Promise<WebServer> {
  let serve: WebServer["serve"] = () => undefined;
  const handler = new Promise<RequestHandler>((resolve) => (serve = resolve));
  const findRefusal = createRequestGuard(binding.host, platform.env.publicUrl);

  const server = http.createServer({ IncomingMessage: LimitedRequest }, (request, response) => {
    const refusal = findRefusal(request.headers);
    if (refusal !== null) return refuse(response, 403, "forbidden", refusal);
    request.onTooLarge = () => refuse(response, 413, "too-large", TOO_LARGE);
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return request.onTooLarge();
    handler
      .then((handle) => route(platform, handle, request, response))
      .catch((error: unknown) => {
        platform.log.error({ err: error }, "Request failed");
        refuse(response, 503, "unavailable", "The request failed. The server's log has the cause.");
      });
  });
  // Longer than the idle time of common proxies, which would otherwise reuse a connection as it closes.
  server.keepAliveTimeout = 65_000;

  const port = await listen(server, binding);
  const url = `http://${isWildcard(binding.host) ? "127.0.0.1" : urlHostname(binding.host)}:${port}`;
  await servedUrlSetting.write(platform.db, url);
  return { host: binding.host, port, url, serve, close: () => closeServer(server) };
}

async function route(
  { db }: Platform,
  handle: RequestHandler,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (request.url?.split("?")[0] === "/api/health") {
    await db.$queryRaw`SELECT 1`;
    return sendJson(response, 200, { status: "ok" });
  }
  request.headers[PEER_ADDRESS_HEADER] = request.socket.remoteAddress;
  request.headers[REQUESTED_PATH_HEADER] = request.url;
  // Next.js would build addresses from it, and the guard has checked only Host.
  delete request.headers["x-forwarded-host"];
  await handle(request, response);
}

function refuse(response: ServerResponse, status: number, code: ErrorCode, message: string): void {
  if (!response.headersSent) sendJson(response, status, { error: { code, message } });
  else if (!response.writableEnded) response.destroy();
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify(body));
}
