import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { onTestFinished } from "vitest";

/**
 * A forward proxy that takes every host for loopback, so that a test can give its own servers names which only the
 * proxy knows. `asked` holds what it was asked for. With a `login` it refuses anyone else.
 */
export async function startProxy(login?: string) {
  const asked: string[] = [];
  const sockets: net.Socket[] = [];
  const isWelcome = ({ headers }) => !login || headers["proxy-authorization"] === `Basic ${btoa(login)}`;
  const server = http.createServer((request, response) => {
    if (!isWelcome(request)) return void response.writeHead(407).end();
    asked.push(`${request.method} ${request.url}`);
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const onward = http.request(
      { host: "127.0.0.1", port, path: pathname + search, method, headers },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (request, client: net.Socket) => {
    if (!isWelcome(request)) return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    asked.push(`CONNECT ${request.url}`);
    const onward = net.connect(Number(request.url.split(":").at(-1)), "127.0.0.1");
    for (const socket of [client, onward]) sockets.push(socket.on("error", () => client.destroy()));
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(onward).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close().closeAllConnections();
  });
  const credentials = login ? `${login.split(":").map(encodeURIComponent).join(":")}@` : "";
  return { url: `http://${credentials}127.0.0.1:${(server.address() as net.AddressInfo).port}`, asked };
}

/** A loopback address under a name that only the proxy can reach. */
export function behindProxy(url: string) {
  return url.replace("127.0.0.1", "far.test");
}
