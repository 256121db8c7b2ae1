import { createHmac, randomBytes } from "node:crypto";
import { truncate } from "@/server/core/text/text";
import type { WebhookEvent } from "./queue-event";

const SECRET_PREFIX = "whsec_";
const MAX_LINE_LENGTH = 600;
const ZERO_WIDTH_SPACE = "\u200B";

export function newSigningSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString("base64");
}

/** The headers of the Standard Webhooks specification. Each try is signed with its own time. */
export function signatureHeaders(secret: string, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}

/** Slack reads `text`, and programs read the rest. */
export function messageBody(event: WebhookEvent, at: Date, baseUrl: string): string {
  const { type, headline, detail, project, data } = event;
  const url = baseUrl + event.path;
  const lines = [project ? `${project.name}: ${headline}` : headline, ...(detail ? [detail] : [])];
  const text = [...lines.map(inertText), `<${url}|Open in Muster>`].join("\n");
  return JSON.stringify({ type, timestamp: at.toISOString(), text, data: { ...data, url, project } });
}

/**
 * One line that can neither mention nor link. Escaping ends Slack's markup, but chat programs also act on bare
 * names and addresses, so an invisible space breaks those.
 */
export function inertText(text: string): string {
  return truncate(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim(), MAX_LINE_LENGTH)
    .replace(/[@#:](?=\S)|\.(?=\p{L}|\d+\.\d)|\](?=\()/gu, `$&${ZERO_WIDTH_SPACE}`)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}
