import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { addWebhook } from "@/server/webhooks/manage-webhooks";
import { loopbackServer } from "./loopback-server";

/** A webhook to a loopback server, which answers as `answer` says and keeps what it gets. */
export async function listenForWebhooks(ctx, options: object = {}) {
  const answer = { status: 200, headers: {} };
  const received = [];
  const server = await loopbackServer(async (request, response) => {
    const body = await text(request);
    received.push({ ...JSON.parse(body), body, headers: request.headers });
    response.writeHead(answer.status, answer.headers).end();
  });
  const webhook = await addWebhook(ctx, { url: `${server.url}/hooks/private-path`, ...options });
  /** Everything received, once no delivery waits for a worker. */
  const settled = async () => {
    const where = { status: "pending", retryAt: null };
    await expect.poll(() => ctx.db.webhookDelivery.count({ where })).toBe(0);
    return received;
  };
  return { ...webhook, server, answer, received, settled };
}
