import { z } from "zod";
import { WEBHOOK_TOPICS, type WebhookTopic } from "@/server/core/webhook-view";
import { type JobRef, markJobReady } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import { fromStored, opaque, storedObject } from "@/server/core/stored";

const eventProjectSchema = storedObject({ id: z.string(), slug: z.string(), name: z.string() });
export type EventProject = z.infer<typeof eventProjectSchema>;

export const webhookEventSchema = storedObject({
  type: z.templateLiteral([z.string(), ".", z.string()]),
  /** This and `detail` are plain text, which may come from a user or a model. */
  headline: z.string(),
  detail: z.string().nullable(),
  /** The page that shows it. */
  path: z.string(),
  project: eventProjectSchema.nullable(),
  data: z.record(z.string(), opaque),
});
export type WebhookEvent = z.infer<typeof webhookEventSchema>;

export const topicsSchema = z.array(z.enum(WEBHOOK_TOPICS));

export function deliveryJob(id: string): JobRef {
  return { id, kind: "delivery", host: null };
}

/**
 * Call it in the transaction that makes the change, so that no crash can come between the two. With no webhook
 * it costs one read of an empty table.
 */
export async function queueEvent(
  tx: Tx,
  { topic, projectId }: { topic: WebhookTopic; projectId: string },
  describe: (project: EventProject) => Omit<WebhookEvent, "project">,
): Promise<void> {
  const listeners = await findListeners(tx, topic, projectId);
  if (listeners.length === 0) return;
  const select = { id: true, slug: true, name: true };
  const project = await tx.project.findUnique({ where: { id: projectId }, select });
  if (project) await queueDeliveries(tx, listeners, { ...describe(project), project });
}

/** The same for an event of no project, which only the webhooks for every project hear of. */
export async function queueTeamEvent(
  tx: Tx,
  topic: WebhookTopic,
  event: Omit<WebhookEvent, "project">,
): Promise<void> {
  await queueDeliveries(tx, await findListeners(tx, topic, null), { ...event, project: null });
}

async function findListeners(
  tx: Tx,
  topic: WebhookTopic,
  projectId: string | null,
): Promise<{ id: string }[]> {
  const webhooks = await tx.webhook.findMany({
    where: { OR: [{ projectId: null }, { projectId }] },
    select: { id: true, topicsJson: true },
  });
  return webhooks.filter(({ topicsJson }) => fromStored(topicsSchema, topicsJson).includes(topic));
}

async function queueDeliveries(tx: Tx, listeners: { id: string }[], event: WebhookEvent): Promise<void> {
  const eventJson = JSON.stringify(event);
  for (const { id: webhookId } of listeners) {
    const id = newId("delivery");
    await tx.webhookDelivery.createMany({ data: { id, webhookId, eventJson } });
    await markJobReady(tx, deliveryJob(id));
  }
}
