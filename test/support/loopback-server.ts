import { once } from "node:events";
import http from "node:http";
import { onTestFinished } from "vitest";

/** An HTTP server on a free loopback port, which notes the path of each request and ends with the test. */
export async function loopbackServer(handle: http.RequestListener) {
  const requests: string[] = [];
  // After the usual five seconds, a stalled server could close a connection that a client has just used again.
  const server = http.createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    requests.push(request.url);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, requests };
}
