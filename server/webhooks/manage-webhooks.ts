import { z } from "zod";
import { requirePerson, requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { storableText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import {
  type DeliveryView,
  MAX_WEBHOOK_NAME_LENGTH,
  MAX_WEBHOOK_URL_LENGTH,
  WEBHOOK_TOPICS,
  type WebhookView,
} from "@/server/core/webhook-view";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { installationSecret, seal } from "@/server/platform/secrets";
import { findProject } from "@/server/projects/project";
import { recordAudit } from "@/server/team/audit";
import { fromStored } from "@/server/core/stored";
import { newSigningSecret } from "./message";
import { topicsSchema, type WebhookEvent, webhookEventSchema } from "./queue-event";
import { afterTry } from "./retries";
import { sendDelivery } from "./send-delivery";

const MAX_WEBHOOKS = 20;
const LISTED_DELIVERIES = 20;

const TEST_EVENT: WebhookEvent = {
  type: "webhook.test",
  headline: "This is a test from Muster",
  detail: null,
  path: "/settings/webhooks",
  project: null,
  data: {},
};

const nameSchema = z
  .string()
  .trim()
  .min(1, "Give a name.")
  .max(MAX_WEBHOOK_NAME_LENGTH)
  .transform((name) => storableText(name.replace(/\s+/g, " ")));

const renameSchema = z.object({ id: z.string().max(200), name: nameSchema });

const newWebhookSchema = z.object({
  name: nameSchema.optional(),
  url: z.string().trim().max(MAX_WEBHOOK_URL_LENGTH),
  topics: z.array(z.enum(WEBHOOK_TOPICS)).min(1, "Choose at least one.").max(100).optional(),
  /** A project's id or slug. Left out, it hears of every project. */
  projectId: z
    .string()
    .regex(/^[\w-]{1,200}$/, "Give a project's id.")
    .optional(),
});

export async function addWebhook(
  ctx: Context,
  input: z.input<typeof newWebhookSchema>,
): Promise<WebhookView & { secret: string }> {
  requirePerson(ctx.actor, "admin", "add a webhook");
  const { url, topics = WEBHOOK_TOPICS, projectId, name: given } = validate(newWebhookSchema, input);
  const { href, origin } = parseAddress(url);
  const key = await installationSecret(ctx.env);
  const secret = newSigningSecret();
  const webhook = await ctx.db.$transaction(async (tx) => {
    if ((await tx.webhook.count()) >= MAX_WEBHOOKS)
      throw new MusterError("too-large", `There can be at most ${MAX_WEBHOOKS} webhooks. Remove one first.`);
    const id = newId("webhook");
    const name = await chooseName(tx, id, given);
    const detail = `added the webhook "${name}" to ${origin}`;
    await recordAudit(tx, ctx.actor, { action: "webhook.add", detail, subjectId: id });
    return tx.webhook.create({
      data: {
        ...{ id, name, origin, sealedUrl: seal(key, href), sealedSecret: seal(key, secret) },
        projectId: projectId === undefined ? null : (await findProject(tx, projectId)).id,
        topicsJson: JSON.stringify(WEBHOOK_TOPICS.filter((topic) => topics.includes(topic))),
      },
    });
  });
  return { ...(await toWebhookView(ctx.db, webhook)), secret };
}

export async function listWebhooks({ db, actor }: Context): Promise<WebhookView[]> {
  requireRole(actor, "admin", "see webhooks");
  const webhooks = await db.webhook.findMany({ orderBy: { createdAt: "asc" } });
  return Promise.all(webhooks.map((webhook) => toWebhookView(db, webhook)));
}

export async function renameWebhook(ctx: Context, input: z.input<typeof renameSchema>): Promise<WebhookView> {
  requirePerson(ctx.actor, "admin", "rename a webhook");
  const { id, name } = validate(renameSchema, input);
  return ctx.db.$transaction(async (tx) => {
    const detail = `renamed the webhook "${(await findWebhook(tx, id)).name}" to "${name}"`;
    const data = { name: await chooseName(tx, id, name) };
    await recordAudit(tx, ctx.actor, { action: "webhook.rename", detail, subjectId: id });
    return toWebhookView(tx, await tx.webhook.update({ where: { id }, data }));
  });
}

/** Sends at once and only once, because someone waits for the answer. */
export async function testWebhook(ctx: Context, { id }: { id: string }): Promise<DeliveryView> {
  requirePerson(ctx.actor, "admin", "test a webhook");
  const webhook = await findWebhook(ctx.db, id);
  const delivery = { id: newId("delivery"), eventJson: JSON.stringify(TEST_EVENT), createdAt: new Date() };
  const answer = await sendDelivery(ctx, webhook, delivery);
  const outcome = { ...afterTry(0, answer, delivery.createdAt), retryAt: null };
  const data = { ...delivery, ...outcome, webhookId: id, status: answer.isAccepted ? "delivered" : "failed" };
  return toDeliveryView(await ctx.db.webhookDelivery.create({ data }));
}

/** Its deliveries that still wait fail at their next try, and all are forgotten in time. */
export async function removeWebhook({ db, actor }: Context, { id }: { id: string }): Promise<void> {
  requirePerson(actor, "admin", "remove a webhook");
  await db.$transaction(async (tx) => {
    const { name, origin } = await findWebhook(tx, id);
    const detail = `removed the webhook "${name}" to ${origin}`;
    await tx.webhook.deleteMany({ where: { id } });
    await recordAudit(tx, actor, { action: "webhook.remove", detail, subjectId: id });
  });
}

/** Only its name tells a webhook from another to the same host, so no two share one. */
async function chooseName(tx: Tx, id: string, given: string | undefined): Promise<string> {
  const others = await tx.webhook.findMany({ where: { id: { not: id } }, select: { name: true } });
  const isTaken = (name: string): boolean =>
    others.some((other) => other.name.toLowerCase() === name.toLowerCase());
  if (given === undefined) {
    let number = others.length + 1;
    while (isTaken(`Webhook ${number}`)) number++;
    return `Webhook ${number}`;
  }
  if (!isTaken(given)) return given;
  throw new MusterError("conflict", `There is a webhook named "${given}" already. Choose another name.`);
}

function parseAddress(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new MusterError("invalid-input", "Give an address that starts with https:// or http://.");
  if (url.username === "" && url.password === "") return url;
  throw new MusterError(
    "invalid-input",
    "The address cannot hold a user name or a password. Let the receiver check the signature instead.",
  );
}

async function findWebhook(tx: Tx, id: string): Promise<Rows.Webhook> {
  const webhook = await tx.webhook.findUnique({ where: { id } });
  if (webhook) return webhook;
  throw new MusterError("not-found", `There is no webhook "${id}". "muster webhook list" lists them.`);
}

async function toWebhookView(tx: Tx, webhook: Rows.Webhook): Promise<WebhookView> {
  const { id, name, origin, projectId } = webhook;
  const deliveries = await tx.webhookDelivery.findMany({
    where: { webhookId: id },
    orderBy: { createdAt: "desc" },
    take: LISTED_DELIVERIES,
  });
  return {
    ...{ id, name, origin, projectId },
    topics: fromStored(topicsSchema, webhook.topicsJson),
    createdAt: webhook.createdAt.toISOString(),
    deliveries: deliveries.map(toDeliveryView),
  };
}

function toDeliveryView(delivery: Rows.WebhookDelivery): DeliveryView {
  const { id, tries, answer } = delivery;
  const { type, headline } = fromStored(webhookEventSchema, delivery.eventJson);
  return {
    ...{ id, type, headline, tries, answer },
    status: delivery.status as DeliveryView["status"],
    retryAt: delivery.retryAt?.toISOString() ?? null,
    createdAt: delivery.createdAt.toISOString(),
  };
}
