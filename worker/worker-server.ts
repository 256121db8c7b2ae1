import http from "node:http";
import { type Binding, closeServer, listen } from "@/server/platform/listen";
import type { Platform } from "@/server/platform/platform";
import type { Worker } from "./start-worker";

export interface WorkerServer {
  url: string;
  close(): Promise<void>;
}

/** What a worker without a dashboard serves: its health, and the endpoint that Inngest calls. */
export async function openWorkerServer(
  { db }: Platform,
  worker: Worker,
  binding: Binding,
): Promise<WorkerServer> {
  const server = http.createServer((request, response) => {
    const answer = (status: number, state: string): void => {
      response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify({ status: state }));
    };
    const route = request.url?.split("?")[0];
    if (route === "/api/inngest" && worker.inngestEndpoint) return worker.inngestEndpoint(request, response);
    if (route !== "/api/health") return answer(404, "not-found");
    db.$queryRaw`SELECT 1`.then(
      () => answer(200, "ok"),
      () => answer(503, "unavailable"),
    );
  });
  const port = await listen(server, binding);
  return { url: `http://${binding.host}:${port}`, close: () => closeServer(server) };
}
