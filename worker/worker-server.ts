import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { METRICS_CONTENT_TYPE, workerMetrics } from "@/server/health/metrics";
import { type Binding, closeServer, listen } from "@/server/platform/listen";
import type { Platform } from "@/server/platform/platform";
import { LimitedRequest } from "@/server/web/limited-request";
import { urlHostname } from "@/server/web/request-guard";
import { INNGEST_PATH } from "./inngest/app-address";
import { startWorker, type Worker } from "./start-worker";

/** Lets Inngest hear how the last slices ended, before their connections are cut. */
const LAST_ANSWERS_MS = 2000;

export interface ServedWorker {
  url: string;
  drain: () => Promise<void>;
}

/** A worker without a dashboard, which serves its health, its metrics and the endpoint that Inngest calls. */
export async function startServedWorker(
  platform: Platform,
  { host, port: wanted }: Binding,
): Promise<ServedWorker> {
  const server = http.createServer({ IncomingMessage: LimitedRequest });
  const port = await listen(server, { host, port: wanted });
  const starting = startWorker(platform, { host, port });
  server.on("request", (request: LimitedRequest, response: ServerResponse) => {
    request.onTooLarge = () => response.destroy();
    starting
      .then((worker) => route(platform, worker, request, response))
      .catch(() => sendStatus(response, 503, "unavailable"));
  });
  const worker = await starting.catch(async (error: unknown) => {
    await closeServer(server);
    throw error;
  });
  let drained: Promise<void> | undefined;
  return {
    url: `http://${urlHostname(host)}:${port}`,
    drain: () => (drained ??= worker.drain().then(() => closeServer(server, LAST_ANSWERS_MS))),
  };
}

async function route(
  platform: Platform,
  { inngestEndpoint }: Worker,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const path = request.url?.split("?")[0];
  if (path === INNGEST_PATH && inngestEndpoint) return inngestEndpoint(request, response);
  if (path === "/api/metrics") {
    const text = await workerMetrics(platform);
    response.writeHead(200, { "content-type": METRICS_CONTENT_TYPE }).end(text);
    return;
  }
  if (path !== "/api/health") return sendStatus(response, 404, "not-found");
  await platform.db.$queryRaw`SELECT 1`;
  sendStatus(response, 200, "ok");
}

function sendStatus(response: ServerResponse, code: number, status: string): void {
  response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify({ status }));
}
