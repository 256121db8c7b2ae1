import { storableText } from "@/server/core/text/text";
import type { Lease } from "@/server/jobs/lease";
import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { afterTry } from "@/server/webhooks/retries";
import { sendDelivery } from "@/server/webhooks/send-delivery";
import type { Driver } from "./driver";

export const deliveryDriver: Driver = { drive: tryDelivery, giveUp: failDelivery };

/** A crash between the request and its record repeats the request, with the same id. */
async function tryDelivery(platform: Platform, lease: Lease): Promise<"done"> {
  const { db, env } = platform;
  const where = { id: lease.id, status: "pending", retryAt: null };
  const delivery = await db.webhookDelivery.findFirst({ where });
  if (!delivery) return "done";
  const webhook = await db.webhook.findUnique({ where: { id: delivery.webhookId } });
  if (!webhook) return failDelivery(platform, lease, "Its webhook was removed").then(() => "done");
  const answer = await sendDelivery(platform, webhook, delivery);
  const data = afterTry(delivery.tries, answer, await databaseNow(db, env));
  await lease.write((tx) => tx.webhookDelivery.updateMany({ where, data }));
  return "done";
}

async function failDelivery(_platform: Platform, lease: Lease, message: string): Promise<void> {
  const data = { status: "failed", answer: storableText(message, 300) };
  await lease.write((tx) => tx.webhookDelivery.updateMany({ where: { id: lease.id }, data }));
}
