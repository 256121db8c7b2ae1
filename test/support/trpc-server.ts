import { text } from "node:stream/consumers";
import { handleTrpc } from "@/server/api/handle-trpc";
import { loopbackServer } from "./loopback-server";

/** An address for `--server`, without the pages and so without their build. */
export async function serveTrpc(platform, isDown = () => false) {
  const { url } = await loopbackServer(async (request, response) => {
    if (isDown()) return void response.destroy();
    const { method, headers } = request;
    const body = method === "POST" ? await text(request) : undefined;
    const answer = await handleTrpc(platform, new Request(url + request.url, { method, headers, body }));
    response.writeHead(answer.status, { "content-type": "application/json" }).end(await answer.text());
  });
  return url;
}
